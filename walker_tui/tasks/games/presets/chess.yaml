# Chess, on the host, for about ten minutes. It learns no more than to beat random moves.
env: classic/chess-v6
steps: 100k
num_envs: 32
update_interval: 1024
mini_batch_size: 256
epochs_per_update: 3
lr: 1e-3
gamma: 0.95
lam: 0.7
entropy_coef: 0.003
hidden: [64, 64]
activation: relu
self_play:
  pool_size: 2
  random_moves: 0.8
  material_coef: 0.1
  match_games: 30
  match_interval: 25k
