# MuZero at chess, at sizes that fit in memory.
env: classic/chess-v6
algorithm: muzero
steps: 100k
num_envs: 64
update_interval: 1024
mini_batch_size: 128
optimiser: adamw
lr: 5e-4
hidden: [64, 64, 64]
zero:
  simulations: 8
  test_simulations: 0
  buffer_size: 10k
  state_coef: 0.05  # its loss is a sum over thousands of inputs
self_play:
  match_games: 30
