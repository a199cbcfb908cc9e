# CartPole with Rainbow DQN.
env: CartPole-v1
algorithm: rainbow
steps: 40k
rainbow:
  min_value: 0
  n_step: 10
