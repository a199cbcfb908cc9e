# Leduc poker by NFSP.
env: open_spiel/leduc_poker
algorithm: nfsp
steps: 170M
num_envs: 2048
update_interval: 16384
mini_batch_size: 4096
epochs_per_update: 1
optimiser: muon
lr: 1.2e-3
weight_decay: 0.05  # or the weights grow until a step hardly moves the best response
lr_schedule: [1, 0.7, 0.55, 0.45, 0.4, 0.35]  # any lower, and the best response lags
nfsp:
  anticipation: 0.3
  anticipation_schedule: [1, 1, 0.9, 0.6]  # any less, and the policy circles for longer
  epsilon: 0.6
  recency: 0.7
  buffer_size: 40k
  reservoir_size: 2M
self_play:
  match_interval: 250k
