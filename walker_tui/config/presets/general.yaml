# What every env but the walker starts from. It assumes nothing about the size of rewards.
epochs_per_update: 4
lam: 0.95
entropy_coef: 0.01
activation: tanh
initial_log_std: 0
min_log_std: -5
reward:
  scale: 1
  normalise: true
