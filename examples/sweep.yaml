# walker-tui sweep examples/sweep.yaml
# It starts from a config that cannot walk, and looks for one that solves the walker quickly.

config: poor.yaml  # a preset, or a file beside this one; the first trial is this config
set:  # over that config, for every trial
  steps: 4M
objective: time  # or score
trials: 30
seeds: 2  # for each trial
confirm_seeds: 3  # fresh ones, for the best
prune: true

space:
  lr: {low: 3e-5, high: 1e-2, log: true}
  gamma: [0.9, 0.97, 0.98, 0.99]
  lam: {low: 0.6, high: 0.99}
  mini_batch_size: [1024, 2048, 8192]
  reward.first_fall: {low: -100, high: 0}
