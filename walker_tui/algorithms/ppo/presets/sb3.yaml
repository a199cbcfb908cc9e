# PPO with the defaults of Stable-Baselines3, for any env.
# It is applied by itself to settings that have that library's key `policy`.
num_envs: 1
n_steps: 2048
max_steps: null
mini_batch_size: 64
epochs_per_update: 10
lr: 3e-4
anneal_lr: false
optimiser: adam
gamma: 0.99
lam: 0.95
entropy_coef: 0
bootstrap_time_outs: true
hidden: [64, 64]
activation: tanh
normalise_observations: false
compensate_normaliser: false
# The noise has no ceiling, and its floor sinks out of reach at once.
initial_log_std: 0
min_log_std: -20
log_std_power: 0.01
max_log_std: null
reward:
  scale: 1
  normalise: false
