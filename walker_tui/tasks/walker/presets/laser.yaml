# The walker, chased by a beam that makes it run.
env: BipedalWalker-v3
laser_activate_after: 100
laser_range: 5
laser_speed: 0.06
reward:
  distance_coef: 2
  last_metre_cost: 0
