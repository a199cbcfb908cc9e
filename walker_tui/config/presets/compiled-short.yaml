# A compiled env with a budget of 2M steps or fewer. It is applied by itself.
# It makes as many updates of them as the host would.
num_envs: 16
update_interval: 2048
mini_batch_size: 256
epochs_per_update: 4
lr: 5e-4
