# Any of MinAtar's games by PPO. Name the game with --env.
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
