# AlphaZero at checkers, for about ten minutes.
env: open_spiel/checkers
algorithm: alphazero
steps: 4M
num_envs: 512
update_interval: 16384
mini_batch_size: 1024
epochs_per_update: 3
hidden: [128, 128, 128, 128, 128]
zero:
  random_moves: 0.03
  buffer_size: 150k
self_play:
  match_interval: 400k
