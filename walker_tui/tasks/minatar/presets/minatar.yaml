# MinAtar's Breakout. It is applied by itself to any of those games that compiles.
env: MinAtar/Breakout-v1
steps: 20M
num_envs: 256
update_interval: 16384
mini_batch_size: 2048
epochs_per_update: 1
convolutions: [16x3]
hidden: [64, 64]
activation: relu
optimiser: muon
lr: 2e-3
