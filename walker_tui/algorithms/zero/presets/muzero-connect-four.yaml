# MuZero at Connect Four, for about ten minutes.
env: connect_four_v3
algorithm: muzero
steps: 4M
num_envs: 512
update_interval: 16384
mini_batch_size: 1024
epochs_per_update: 2
hidden: [128, 128, 128, 128, 128]
lr: 3e-3
lam: 0.8
zero:
  state_size: 96
  random_moves: 0.1
  buffer_size: 300k
self_play:
  match_interval: 400k
