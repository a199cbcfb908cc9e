# For physics on the host, where steps are a hundred times dearer: few envs, many epochs.
# It is applied by itself whenever the envs are Gymnasium's.
env_backend: gymnasium
steps: 2M
num_envs: 16
update_interval: 4096
mini_batch_size: 256
epochs_per_update: 6
lr: 1e-3
