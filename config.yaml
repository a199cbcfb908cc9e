# The defaults. `walker-tui train` reads ./config.yaml if there is one, or the file that --config
# names. Any key may be left out. Counts may be written 5M, 1e6 or 1_000_000.

env: BipedalWalker-v3
seed: 1

# Training stops at the first of these. The learning rate follows the first that is set.
steps: 30M
minutes: null
max_episodes: null
until: null  # a mean over 100 episodes of the stock env

# Collecting
num_envs: 256
update_interval: 16384  # steps an update, over all envs; rounded up to a multiple of num_envs
max_steps: null  # a training episode's limit; null is the env's own

# PPO
epochs_per_update: 1
mini_batch_size: 1024
lr: 1.5e-3
anneal_lr: true  # linearly to zero over the budget
gamma: 0.99
lam: 0.9
clip: 0.2
entropy_coef: 0.002
vf_coef: 0.5
max_grad_norm: 0.5

# The actor and the critic are separate networks of this shape.
hidden: [64, 64]  # or one width, for two layers
activation: relu  # or tanh

# Exploration noise is learned, above a floor that sinks from the first value to the second
# over the budget. With less noise, gaits get quicker but fall more in the stock env.
initial_log_std: -0.5
min_log_std: -1.5

# Shaping. It changes what is learned from, never a score or a logged return.
reward:
  scale: 0.1
  # For walkers: what replaces a fall's -100, at the start and at the end of the budget.
  # It moves with the square of the share used.
  first_fall: -1
  last_fall: -100
  # For walkers: treat the finish line, which they cannot see, as a time-out.
  bootstrap_finish: true

# Where it runs
compute_chain: [opencl, torch]  # the first that works; aten and cpu also mean torch
env_backend: auto  # opencl (BipedalWalker-v3 only) or gymnasium
device: null  # a number from `walker-tui doctor`, or part of a name; null is the fastest
opencl:
  lanes: null  # walkers or samples to a work-item: 1, 4, 8 or 16; null suits the device

# The web page
dashboard:
  enabled: false  # serve it while training
  host: 127.0.0.1  # any other than this machine's own needs the token that is printed
  port: 8765  # 0 takes a free one
  board_fps: 2  # updates a second
