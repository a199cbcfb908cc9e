# LunarLander with continuous actions on the device, for a few seconds.
# The settings are those of `lander`.
env: LunarLanderContinuous-v3
steps: 6M
num_envs: 256
update_interval: 16384
mini_batch_size: 2048
epochs_per_update: 1
optimiser: auto
lr: 2e-3
gamma: 0.995
entropy_coef: 0.005
bootstrap_time_outs: true
compensate_normaliser: false
activation: relu
# With more noise, the side engines keep firing and a lander on the ground never comes to rest.
initial_log_std: -1
min_log_std: -1.5
max_log_std: null
log_std_power: 0.5
reward:
  scale: 0.02
  normalise: false
