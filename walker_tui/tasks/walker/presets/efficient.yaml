# A gait that spends little effort, for the highest score.
# It is applied by itself to a long run with no laser and no rewards of its own.
# A short run would end in falls.
# Effort is charged for the noise too, so the noise fades, and a metre ends up earning little more
# than it costs. What is left of the rewards is then small, and a fall is priced to match.
env: BipedalWalker-v3
min_log_std: -3
max_log_std: -3
reward:
  scale: 1
  last_fall: -8
  last_metre_cost: 4.2
