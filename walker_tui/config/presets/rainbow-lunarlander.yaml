# LunarLander with Rainbow DQN.
env: LunarLander-v3
algorithm: rainbow
steps: 400k
gamma: 0.995
reward:
  scale: 0.05
