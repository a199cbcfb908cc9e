# MuZero at CartPole, for under a minute.
env: CartPole-v1
algorithm: muzero
steps: 1M
update_interval: 8192
epochs_per_update: 2
gamma: 0.99
hidden: [64, 64, 64]
zero:
  buffer_size: 50k
