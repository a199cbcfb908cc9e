# Connect Four, by self-play on the device.
env: connect_four_v3
steps: 15M
num_envs: 1024
update_interval: 16384
mini_batch_size: 4096
epochs_per_update: 1
lr: 1e-3
optimiser: muon
lam: 0.8
entropy_coef: 0.05
hidden: [256, 256]
activation: relu
