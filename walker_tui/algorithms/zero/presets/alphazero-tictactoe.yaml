# AlphaZero at tic-tac-toe, for a few seconds.
env: tictactoe_v3
algorithm: alphazero
steps: 200k
num_envs: 256
update_interval: 2048
hidden: [64, 64, 64]
lr: 4e-3
lam: 0.8
zero:
  looks_ahead: true
  random_moves: 0.3
  buffer_size: 30k
self_play:
  match_interval: 40k
