# MountainCarContinuous on the device, for a second.
# Training episodes are long, so that noise finds the flag before the car learns to save fuel.
env: MountainCarContinuous-v0
steps: 1M
max_steps: 10000
num_envs: 64
update_interval: 16384
mini_batch_size: 1024
epochs_per_update: 1
lr: 4e-3
gamma: 0.997
entropy_coef: 0
bootstrap_time_outs: true
compensate_normaliser: false
min_log_std: -1
max_log_std: null
reward:
  scale: 0.05
  normalise: false
