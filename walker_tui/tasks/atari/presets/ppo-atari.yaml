# Pong from its pixels, by PPO. It is applied by itself to any Atari game.
env: ALE/Pong-v5
steps: 1.5M
num_envs: 16
update_interval: 1024
mini_batch_size: 256
epochs_per_update: 3
hidden: [128]
optimiser: muon
lr: 1.5e-3
weight_decay: 0.05
gamma: 0.98
lam: 0.85
vf_coef: 1
bootstrap_time_outs: true
overlap: true
