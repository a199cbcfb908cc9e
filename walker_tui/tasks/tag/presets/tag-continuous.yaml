# Tag in the plane: 10 taggers against 100 runners.
env: walker_tui/TagContinuous-v0
steps: 80M
num_envs: 32
update_interval: 1024
mini_batch_size: 1024
epochs_per_update: 1
hidden: [32, 32]
activation: relu
normalise_observations: false
lr: 2e-3
max_grad_norm: 5
gamma: 0.97
lam: 0.8
entropy_coef: 0
bootstrap_time_outs: true
min_log_std: -0.9
max_log_std: -0.7
agents:
  match_interval: 15M
  match_episodes: 6
