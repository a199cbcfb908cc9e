# Ms. Pac-Man from its pixels, by Rainbow. It is applied by itself to any Atari game.
env: ALE/MsPacman-v5
algorithm: rainbow
steps: 4M
num_envs: 16
update_interval: 1024
mini_batch_size: 128
epochs_per_update: 4
gamma: 0.98
hidden: [256]
lr: 5e-4
rainbow:
  n_step: 6
  learning_starts: 10k
  target_interval: 100
  atoms: 51
  min_value: -5
  max_value: 25
