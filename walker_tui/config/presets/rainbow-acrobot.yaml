# Acrobot with Rainbow DQN.
env: Acrobot-v1
algorithm: rainbow
steps: 100k
rainbow:
  max_value: 0
