# Rainbow at chess, with a network and a buffer that fit in memory.
env: classic/chess-v6
algorithm: rainbow
steps: 100k
epochs_per_update: 2
hidden: [64, 64]
rainbow:
  distributional: false
  buffer_size: 5k
self_play:
  pool_size: 2
  material_coef: 0.1
  match_games: 30
  match_interval: 25k
