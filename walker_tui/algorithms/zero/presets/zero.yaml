# What AlphaZero and MuZero start from.
steps: 500k
num_envs: 128
update_interval: 2048
mini_batch_size: 512
epochs_per_update: 4
lr: 2e-3
optimiser: muon
muon_gain: 8
weight_decay: 0.05
max_grad_norm: 2
gamma: 0.997
lam: 0.95
vf_coef: 1
hidden: [128, 128, 128]
activation: relu
reward:
  scale: 0.1
zero:  # for one player; a game has its own
  test_simulations: 0
  q_scale: 0.1
  least_spread: 0.1
