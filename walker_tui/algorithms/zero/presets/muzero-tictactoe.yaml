# MuZero at tic-tac-toe, for under a minute.
env: tictactoe_v3
algorithm: muzero
steps: 700k
num_envs: 256
update_interval: 4096
epochs_per_update: 3
hidden: [64, 64, 64]
lr: 4e-3
lam: 0.8
zero:
  random_moves: 0.3
  buffer_size: 50k
self_play:
  match_interval: 50k
