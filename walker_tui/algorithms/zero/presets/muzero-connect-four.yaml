# MuZero at Connect Four, for about ten minutes.
env: connect_four_v3
algorithm: muzero
steps: 6M
num_envs: 512
update_interval: 8192
epochs_per_update: 1
lr: 3e-3
weight_decay: 0.15
lam: 0.8
vf_coef: 6
hidden: [256, 256, 256]
activation: silu
zero:
  simulations: 8
  q_scale: 0.4
  random_moves: 0.05
  random_opening: 10
  buffer_size: 300k
  surprising_share: 0.3
  unroll_steps: 2
  model_coef: 16
  state_coef: 64
self_play:
  match_interval: 500k
