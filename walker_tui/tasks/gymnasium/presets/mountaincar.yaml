# MountainCar on the device, for two seconds.
env: MountainCar-v0
steps: 2M
num_envs: 128
update_interval: 8192
mini_batch_size: 1024
epochs_per_update: 2
optimiser: auto
lr: 2e-3
lam: 0.98
entropy_coef: 0
bootstrap_time_outs: true
compensate_normaliser: false
reward:
  scale: 0.01
  normalise: false
