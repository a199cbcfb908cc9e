# AlphaZero at Connect Four, for about ten minutes.
env: connect_four_v3
algorithm: alphazero
steps: 4M
num_envs: 1024
update_interval: 16384
mini_batch_size: 2048
epochs_per_update: 3
lr: 6e-3
vf_coef: 2
hidden: [128, 128, 128, 128, 128, 128, 128]
zero:
  looks_ahead: true
  simulations: 32
  random_moves: 0.15
  buffer_size: 400k
self_play:
  match_interval: 400k
