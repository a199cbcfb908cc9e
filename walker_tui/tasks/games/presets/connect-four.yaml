# Connect Four, by self-play on the device.
env: connect_four_v3
steps: 10M
num_envs: 1024
update_interval: 8192
mini_batch_size: 2048
epochs_per_update: 1
lr: 3e-3
optimiser: muon
gamma: 1
lam: 0.7
entropy_coef: 0.1
hidden: [128, 128]
activation: relu
self_play:
  newest_share: 0.7
  pool_interval: 250k
  match_interval: 400k
