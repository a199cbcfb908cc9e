# CartPole with Rainbow DQN. It must see far ahead, or the cart drifts off the track.
env: CartPole-v1
algorithm: rainbow
steps: 70k
epochs_per_update: 12
gamma: 0.995
hidden: [64, 64]
reward:
  scale: 0.05
rainbow:
  min_value: 0
  n_step: 10
  target_interval: 20
