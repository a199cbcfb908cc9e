# The walker in thousands of envs, which a GPU needs to be busy.
# It is applied by itself whenever the walker runs on one. Its rollouts are short, because a GPU's
# time goes by the steps that follow each other.
steps: 100M
num_envs: 8192
update_interval: 65536
mini_batch_size: 8192
# Rollouts so short do not solve it at the gamma of `quick`.
gamma: 0.99
