# What Atari games start from, with any algorithm.
env_backend: gymnasium
vector: async
activation: relu
reward:
  scale: 1
  clip: 1
  normalise: false
