# FrozenLake on the device, for a second.
env: FrozenLake-v1
steps: 1M
num_envs: 64
update_interval: 4096
mini_batch_size: 1024
epochs_per_update: 1
lr: 4e-3
lam: 0.9
entropy_coef: 0.03  # with less, a few seeds settle on a poor path
bootstrap_time_outs: true
activation: relu
reward:
  normalise: false
