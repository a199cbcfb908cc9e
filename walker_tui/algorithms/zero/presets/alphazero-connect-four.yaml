# AlphaZero at Connect Four, for about ten minutes.
env: connect_four_v3
algorithm: alphazero
steps: 7M
num_envs: 1024
update_interval: 16384
mini_batch_size: 2048
epochs_per_update: 2
lr: 3e-3
weight_decay: 0.15
lam: 0.9
vf_coef: 4
hidden: [192, 192, 192, 192, 192, 192, 192]
activation: silu
zero:
  looks_ahead: true
  simulations: 8
  q_scale: 0.6
  random_moves: 0.03
  random_opening: 16
  buffer_size: 300k
self_play:
  match_interval: 500k
