# What A3C starts from.
algorithm: a3c
env_backend: gymnasium
steps: 2M
num_envs: 16
update_interval: 256
lr: 2e-3
lam: 0.95
normalise_advantages: false
entropy_coef: 0.001
reward:
  scale: 0.1
  normalise: false
