# Soft actor-critic, for any env with continuous actions.
# It is applied by itself under `algorithm: sac`.
algorithm: sac
env_backend: gymnasium
vector: sync
steps: 300k
num_envs: 4
update_interval: 64
mini_batch_size: 256
epochs_per_update: 64
optimiser: adam
lr: 1e-3
max_grad_norm: 1000
hidden: [128, 128]
activation: relu
reward:
  scale: 1
  normalise: false
