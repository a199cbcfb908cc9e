# HalfCheetah on the device.
env: HalfCheetah-v5
steps: 30M
num_envs: 256
update_interval: 16384
mini_batch_size: 2048
epochs_per_update: 1
optimiser: auto
lr: 1.5e-3
entropy_coef: 0
bootstrap_time_outs: true
compensate_normaliser: false
activation: relu
initial_log_std: -0.5
min_log_std: -2
max_log_std: null
log_std_power: 0.5
