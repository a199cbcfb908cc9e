# Physics in Gymnasium itself, which is far slower.
# Few envs and many epochs suit it.
# It is applied by itself whenever the envs run on the host.
env_backend: gymnasium
steps: 2M
num_envs: 16
update_interval: 2048
mini_batch_size: 256
epochs_per_update: 4
lr: 5e-4
