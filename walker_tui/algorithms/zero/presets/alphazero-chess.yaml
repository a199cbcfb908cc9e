# AlphaZero at chess, at sizes that fit in memory. On the host it is very slow.
env: classic/chess-v6
algorithm: alphazero
steps: 20k
num_envs: 8
update_interval: 128
mini_batch_size: 128
optimiser: adamw
lr: 5e-4
hidden: [64, 64, 64]
zero:
  simulations: 8
  test_simulations: 0
  buffer_size: 10k
self_play:
  match_games: 30
