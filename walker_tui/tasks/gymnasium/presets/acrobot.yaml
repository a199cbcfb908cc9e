# Acrobot on the device, for a second.
env: Acrobot-v1
steps: 1.5M
num_envs: 128
update_interval: 8192
mini_batch_size: 1024
epochs_per_update: 1
optimiser: auto
lr: 2e-3
lam: 0.8
entropy_coef: 0
bootstrap_time_outs: true
compensate_normaliser: false
reward:
  scale: 0.1
  normalise: false
