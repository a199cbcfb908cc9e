# Pendulum, in Gymnasium.
env: Pendulum-v1
env_backend: gymnasium
steps: 600k
num_envs: 32
update_interval: 4096
epochs_per_update: 10
lr: 1e-3
gamma: 0.95
entropy_coef: 0
