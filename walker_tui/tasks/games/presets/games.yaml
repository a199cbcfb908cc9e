# What board games start from, with either algorithm.
vector: sync
normalise_observations: false
reward:
  scale: 1
  normalise: false
rainbow:
  min_value: -1
  max_value: 1
  atoms: 21
  n_step: 1
  noisy: false
  last_epsilon: 0.1
self_play:
  pool_interval: 20k
  match_interval: 20k
