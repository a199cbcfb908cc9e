# Tic-tac-toe, by self-play on the device. The high entropy keeps rare positions in view.
env: tictactoe_v3
steps: 4M
num_envs: 1024
update_interval: 8192
mini_batch_size: 1024
epochs_per_update: 1
lr: 3e-3
optimiser: muon
lam: 0.8
entropy_coef: 0.3
hidden: [128, 128]
activation: relu
self_play:
  pool_interval: 100k
  match_interval: 100k
  random_moves: 0.3
