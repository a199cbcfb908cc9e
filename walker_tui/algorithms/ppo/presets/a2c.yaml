# A2C, for any env: one gradient step on each short rollout.
# The ratio is then always 1, so PPO's clip never acts.
num_envs: 64
update_interval: 1024
mini_batch_size: 100M  # the whole rollout
epochs_per_update: 1
lam: 1
lr: 3e-3
optimiser: adam
