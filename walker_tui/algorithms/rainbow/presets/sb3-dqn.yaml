# Plain DQN with the defaults of Stable-Baselines3.
# It is applied by itself to Rainbow's settings if they have that library's key `policy`.
algorithm: rainbow
num_envs: 1
train_freq: 4
gradient_steps: 1
target_update_interval: 10k
mini_batch_size: 32
lr: 1e-4
anneal_lr: false
gamma: 0.99
hidden: [64, 64]
normalise_observations: false
reward:
  scale: 1
rainbow:
  double: false
  duelling: false
  noisy: false
  prioritised: false
  distributional: false
  n_step: 1
  buffer_size: 1M
  learning_starts: 100
  epsilon_share: 0.1
  last_epsilon: 0.05
