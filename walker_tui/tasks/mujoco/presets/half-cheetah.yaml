# HalfCheetah on the device, for about a minute.
# With little noise at first, it settles on a slow gait. With much, it often lands on its back and
# stays there, so training episodes are short.
env: HalfCheetah-v5
steps: 50M
max_steps: 300
num_envs: 128
update_interval: 16384
mini_batch_size: 2048
epochs_per_update: 1
optimiser: auto
lr: 1e-3
gamma: 0.98
lam: 0.9
entropy_coef: 0
bootstrap_time_outs: true
compensate_normaliser: false
activation: relu
initial_log_std: 0.5
min_log_std: -1.5
max_log_std: null
log_std_power: 1
