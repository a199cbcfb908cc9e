# Kuhn poker by NFSP.
env: open_spiel/kuhn_poker
algorithm: nfsp
steps: 10M
hidden: [32]
num_envs: 512
update_interval: 8192
mini_batch_size: 1024
epochs_per_update: 1
lr: 3e-3
nfsp:
  buffer_size: 30k
