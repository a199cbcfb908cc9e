# SAC with the defaults of Stable-Baselines3.
# It is applied by itself to SAC's settings if they have that library's key `policy`.
algorithm: sac
num_envs: 1
train_freq: 16  # that library's is 1; the minibatches are as many, and the device waits less
gradient_steps: -1
mini_batch_size: 256
lr: 3e-4
anneal_lr: false
gamma: 0.99
hidden: [256, 256]
normalise_observations: false
sac:
  buffer_size: 1M
  learning_starts: 100
  n_step: 1
  target_tau: 0.005
  initial_temperature: 1
