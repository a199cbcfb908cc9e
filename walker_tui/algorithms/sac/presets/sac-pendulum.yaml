# Pendulum by SAC, for a few seconds.
env: Pendulum-v1
algorithm: sac
steps: 6k
num_envs: 8
update_interval: 128
mini_batch_size: 128
epochs_per_update: 64
lr: 1e-2
gamma: 0.98
hidden: [64, 64]
sac:
  learning_starts: 500
  target_tau: 0.02
  initial_temperature: 0.3
