# Tag on a grid: four taggers against one runner.
env: walker_tui/Tag-v0
steps: 60M
num_envs: 1024
update_interval: 32768
mini_batch_size: 8192
epochs_per_update: 1
hidden: [32, 32]
activation: relu
lr: 3e-3
gamma: 0.98
agents:
  match_interval: 8M
  match_episodes: 64
