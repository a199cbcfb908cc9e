# What NFSP starts from.
algorithm: nfsp
normalise_observations: false
activation: relu
optimiser: adam
gamma: 1
lr: 1e-3
max_grad_norm: 10
nfsp:
  anticipation: 0.35
  anticipation_schedule: [1, 0.6, 0.35, 0.2, 0.12]
  epsilon: 0.3
  recency: 1
  smoothing: 0.15
  buffer_size: 100k
  reservoir_size: 200k
