# AlphaZero at checkers, for about ten minutes.
env: open_spiel/checkers
algorithm: alphazero
steps: 6M
num_envs: 512
update_interval: 16384
mini_batch_size: 2048
epochs_per_update: 2
lr: 4e-3
weight_decay: 0.15
lam: 0.9
vf_coef: 10
hidden: [128, 128, 128, 128, 128, 128, 128]
activation: silu
zero:
  simulations: 12
  q_scale: 1.5
  random_moves: 0.02
  random_opening: 10
  buffer_size: 200k
self_play:
  match_interval: 500k
