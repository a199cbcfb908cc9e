# Ms. Pac-Man from its pixels, by Rainbow. It is applied by itself to any Atari game.
env: ALE/MsPacman-v5
algorithm: rainbow
steps: 4M
num_envs: 16
update_interval: 512
mini_batch_size: 128
epochs_per_update: 2
hidden: [256]
lr: 5e-4
rainbow:
  learning_starts: 20k
  target_interval: 200
  atoms: 31
  min_value: -5
  max_value: 40
