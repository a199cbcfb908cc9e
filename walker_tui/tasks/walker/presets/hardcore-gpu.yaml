# Hardcore in thousands of envs, for a GPU.
# It is applied by itself, in place of `gpu`.
env: BipedalWalkerHardcore-v3
steps: 200M
num_envs: 8192
update_interval: 131072
mini_batch_size: 16384
hidden: 128
lr: 1e-3
