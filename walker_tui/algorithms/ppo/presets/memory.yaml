# It is applied by itself whenever `memory` is set.
# A minibatch is made of whole sequences, so it needs many envs.
num_envs: 128
update_interval: 8192
mini_batch_size: 4096
epochs_per_update: 4
