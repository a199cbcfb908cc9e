# LunarLander with continuous actions, in Gymnasium.
env: LunarLander-v3
env_kwargs:
  continuous: true
env_backend: gymnasium
steps: 1M
num_envs: 32
update_interval: 4096
epochs_per_update: 8
lr: 1e-3
gamma: 0.997
lam: 0.97
