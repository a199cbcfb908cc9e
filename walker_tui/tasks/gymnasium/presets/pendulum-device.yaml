# Pendulum on the device, for half a second.
# A rollout is a whole episode, because all envs are at the same step of theirs.
env: Pendulum-v1
steps: 500k
num_envs: 32
update_interval: 6400
mini_batch_size: 800
epochs_per_update: 2
optimiser: auto
lr: 4e-3
gamma: 0.95
lam: 0.8
entropy_coef: 0
bootstrap_time_outs: true
compensate_normaliser: false
hidden: [32, 32]
activation: relu
min_log_std: -2
max_log_std: null
reward:
  scale: 0.02
  normalise: false
