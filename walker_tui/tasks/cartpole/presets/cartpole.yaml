# CartPole on the device, for a few seconds.
env: CartPole-v1
steps: 1.5M
num_envs: 128
update_interval: 8192
epochs_per_update: 2
