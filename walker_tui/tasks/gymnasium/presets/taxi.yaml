# Taxi on the device, for a second or two.
env: Taxi-v4
steps: 500k
num_envs: 128
update_interval: 4096
mini_batch_size: 1024
epochs_per_update: 1
lr: 2e-3
gamma: 0.95
lam: 0.9
entropy_coef: 0.003
bootstrap_time_outs: true
normalise_observations: false
reward:
  scale: 0.05
  normalise: false
