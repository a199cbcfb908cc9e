# Slow, short-sighted and afraid to fall: where sweep.yaml starts.
lr: 3e-5
gamma: 0.9
lam: 0.6
mini_batch_size: 8192
reward:
  first_fall: -100
