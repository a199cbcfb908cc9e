# An env that the compiler has put on the device. It is applied by itself.
steps: 4M
num_envs: 128
update_interval: 8192
mini_batch_size: 1024
epochs_per_update: 2
