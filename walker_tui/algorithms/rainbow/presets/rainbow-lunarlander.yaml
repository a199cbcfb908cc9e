# LunarLander with Rainbow DQN.
env: LunarLander-v3
algorithm: rainbow
lr: 3e-3
gamma: 0.995
reward:
  scale: 0.05
rainbow:
  n_step: 10
  initial_noise: 0.25
