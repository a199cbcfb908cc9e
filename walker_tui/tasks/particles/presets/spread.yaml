# mpe2's simple_spread: three agents cover three landmarks.
env: mpe/simple_spread-v4
steps: 50M
num_envs: 1024
update_interval: 25600
mini_batch_size: 4096
epochs_per_update: 1
activation: relu
optimiser: muon
lr: 1.5e-3
gamma: 0.95
lam: 0.9
