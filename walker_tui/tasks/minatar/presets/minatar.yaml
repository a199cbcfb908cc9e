# MinAtar's Breakout. It is applied by itself to any of those games that compiles.
env: MinAtar/Breakout-v1
steps: 20M
num_envs: 256
update_interval: 16384
mini_batch_size: 1024
epochs_per_update: 1
convolutions: [16x3/2]
hidden: [64, 64]
activation: relu
optimiser: muon
lr: 3e-3
weight_decay: 0.05
lam: 0.85
entropy_coef: 0.02
