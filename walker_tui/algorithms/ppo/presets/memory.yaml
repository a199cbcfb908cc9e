# PPO with a recurrent layer. It is applied by itself whenever `memory` is set.
# A minibatch is made of whole sequences, so it needs many envs.
memory: 32
steps: 2M
num_envs: 128
update_interval: 8192
mini_batch_size: 2048
epochs_per_update: 4
sequence_steps: 16
lr: 3e-3
