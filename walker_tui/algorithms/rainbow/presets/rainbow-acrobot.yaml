# Acrobot with Rainbow DQN. Random moves seldom reach the goal, so the noisy layers act early.
env: Acrobot-v1
algorithm: rainbow
steps: 240k
lr: 1e-3
rainbow:
  min_value: -12
  max_value: 0
  n_step: 10
  learning_starts: 256
  target_interval: 30
