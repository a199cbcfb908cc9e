# Checkers, by self-play on the device.
env: open_spiel/checkers
steps: 3M
num_envs: 512
update_interval: 8192
mini_batch_size: 2048
epochs_per_update: 1
lr: 3e-3
optimiser: muon
gamma: 1
lam: 0.9
entropy_coef: 0.02
hidden: [128, 128]
activation: relu
self_play:
  newest_share: 0.7
  pool_interval: 250k
  match_interval: 400k
