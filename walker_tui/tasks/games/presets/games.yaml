# What board games start from, with any algorithm.
vector: sync
torso: dense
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
zero:  # the keys' own defaults, which zero.yaml changes for one player
  test_simulations: 32
  q_scale: 0.2
  least_spread: 2  # the whole range of a game's values
self_play:
  pool_interval: 20k
  match_interval: 20k
