# MuZero at Connect Four, for about ten minutes.
env: connect_four_v3
algorithm: muzero
steps: 6M
num_envs: 512
update_interval: 8192
mini_batch_size: 1024
epochs_per_update: 2
lr: 4e-3
weight_decay: 0.15
lam: 0.8
vf_coef: 2
hidden: [128, 128, 128, 128, 128]
activation: silu
zero:
  q_scale: 0.4
  random_moves: 0.05
  random_opening: 10
  buffer_size: 300k
  surprising_share: 0.6
  unroll_steps: 3
  state_size: 96
self_play:
  match_interval: 500k
