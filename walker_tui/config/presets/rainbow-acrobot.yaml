# Acrobot with Rainbow DQN.
env: Acrobot-v1
algorithm: rainbow
steps: 80k
rainbow:
  max_value: 0
  n_step: 10
