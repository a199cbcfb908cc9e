# The walker among stumps, pits and stairs.
env: BipedalWalkerHardcore-v3
steps: 100M
num_envs: 512
update_interval: 32768
mini_batch_size: 8192
hidden: 128
lr: 1e-3
