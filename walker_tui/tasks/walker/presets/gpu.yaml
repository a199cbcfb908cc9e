# The walker in thousands of envs, which a GPU needs to be busy.
# It is applied by itself whenever the walker runs on one.
steps: 100M
num_envs: 2048
update_interval: 65536
mini_batch_size: 4096
