# Leduc poker by NFSP.
env: open_spiel/leduc_poker
algorithm: nfsp
steps: 100M
num_envs: 1024
update_interval: 16384
mini_batch_size: 1024
epochs_per_update: 1
lr: 2e-3
nfsp:
  reservoir_size: 1M
