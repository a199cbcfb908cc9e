# Tic-tac-toe, by self-play.
env: tictactoe_v3
steps: 600k
num_envs: 256
update_interval: 2048
mini_batch_size: 512
epochs_per_update: 4
lr: 1e-3
lam: 0.8
entropy_coef: 0.1
hidden: [128, 128]
activation: relu
self_play:
  pool_interval: 20k
  match_interval: 10k
  random_moves: 0.3
