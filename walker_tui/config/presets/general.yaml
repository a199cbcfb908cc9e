# What an env starts from, unless the defaults suit it. It assumes nothing about its rewards.
update_interval: 16384
mini_batch_size: 1024
epochs_per_update: 4
optimiser: adam
lam: 0.95
entropy_coef: 0.01
bootstrap_time_outs: false
compensate_normaliser: true
activation: tanh
initial_log_std: 0
min_log_std: -5
max_log_std: -4
log_std_power: 1
reward:
  scale: 1
  normalise: true
