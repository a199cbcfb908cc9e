# Tag in the plane: 10 taggers against 100 runners.
env: walker_tui/TagContinuous-v0
steps: 100M
num_envs: 32
update_interval: 1024
mini_batch_size: 2048
epochs_per_update: 1
activation: relu
lr: 1e-3
gamma: 0.98
entropy_coef: 0
bootstrap_time_outs: true
initial_log_std: -0.5
min_log_std: -1.5
max_log_std: -1
agents:
  match_interval: 10M
  match_episodes: 4
