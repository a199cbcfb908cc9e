# Rainbow DQN, for any env with discrete actions.
# It is applied by itself under `algorithm: rainbow`.
algorithm: rainbow
env_backend: gymnasium
vector: sync
steps: 300k
num_envs: 8
update_interval: 256
mini_batch_size: 256
epochs_per_update: 8
lr: 2e-3
max_grad_norm: 10
hidden: [128, 128]
activation: relu
reward:
  scale: 0.1
  normalise: false
