# AlphaZero at checkers, for about ten minutes.
env: open_spiel/checkers
algorithm: alphazero
steps: 4M
num_envs: 128
update_interval: 8192
mini_batch_size: 1024
epochs_per_update: 2
lam: 0.97
vf_coef: 3
hidden: [128, 128, 128, 128, 128]
zero:
  simulations: 12
  q_scale: 1
  random_moves: 0.03
  buffer_size: 150k
self_play:
  match_interval: 400k
