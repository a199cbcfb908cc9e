# AlphaZero at Connect Four, for about ten minutes.
env: connect_four_v3
algorithm: alphazero
steps: 3M
num_envs: 512
update_interval: 16384
mini_batch_size: 2048
epochs_per_update: 2
lr: 2.5e-3
lam: 0.8
vf_coef: 2
hidden: [256, 256, 256, 256, 256]
zero:
  looks_ahead: true
  simulations: 16
  random_moves: 0.15
  buffer_size: 400k
self_play:
  match_interval: 400k
