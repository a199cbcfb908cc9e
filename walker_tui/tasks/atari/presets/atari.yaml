# What Atari games start from, with any algorithm.
env_backend: gymnasium
vector: async
convolutions: [16x4/4, 32x3/2, 32x3/2]
activation: relu
reward:
  scale: 1
  clip: 1
  normalise: false
