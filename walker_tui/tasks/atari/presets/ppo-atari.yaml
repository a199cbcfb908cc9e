# Pong from its pixels, by PPO. It is applied by itself to any Atari game.
env: ALE/Pong-v5
steps: 3M
num_envs: 16
update_interval: 2048
mini_batch_size: 256
epochs_per_update: 2
hidden: [128]
optimiser: muon
lr: 1e-3
clip: 0.2
bootstrap_time_outs: true
