# The defaults, which suit the walker. Other envs, and its long runs, get presets over them.
# `walker-tui train` reads ./config.yaml if there is one, or the file that --config names.
# Any key may be left out. Counts may be written 5M, 1e6 or 1_000_000.

env: BipedalWalker-v3
env_kwargs: {}  # for gymnasium.make
wrappers: []  # such as [{FrameStackObservation: {stack_size: 4}}], the innermost first
seed: 1
algorithm: ppo  # or a3c; sac (continuous actions); rainbow, muzero (discrete); alphazero, nfsp (games)
start_from: null  # a checkpoint or a run whose weights to begin with, as for `train --from`

# Training stops at the first of these. The learning rate follows the first that is set.
steps: 30M
minutes: null
max_episodes: null
until: null  # a mean over 100 episodes of the stock env

# Collecting
num_envs: 256
update_interval: 8192  # steps in an update, over all envs; rounded up to a multiple of num_envs
max_steps: null  # a training episode's limit; null is the env's own

# Learning. A schedule is a list of factors, evenly spaced over the budget: [1, 0] falls to zero.
epochs_per_update: 1
mini_batch_size: 2048
lr: 1.5e-3
anneal_lr: true  # linearly to zero over the budget
lr_schedule: null  # it takes the place of anneal_lr
gamma: 0.99
max_grad_norm: 0.5

# PPO's learning. NFSP reads the first four keys too. AlphaZero and MuZero also read lam and vf_coef.
# adam, adamw, sgd, or muon for the hidden layers' weights, which needs fewer steps. auto takes muon
# if a minibatch has at least 16 samples for each unit of the widest layer, and else adamw.
optimiser: auto
muon_gain: 12  # Muon's rate, over lr
momentum: 0  # SGD's
weight_decay: 0  # adam and sgd add it to the gradient, and the others shrink the weights by it
lam: 0.94
clip: 0.2
clip_schedule: null
value_clip: null  # how far an update may move a value, in units of the scaled rewards
value_clip_schedule: null
target_kl: null  # an update ends early at a minibatch whose KL is 1.5 times this
overlap: false  # host envs play the next rollout while PPO learns from the last
normalise_advantages: true  # over the whole rollout
entropy_coef: 0
entropy_schedule: null
vf_coef: 0.5
bootstrap_time_outs: true  # else PPO's returns end at the env's time limit, as the score does

# The networks. PPO's actor and critic have this shape, and share only convolutions and memory.
hidden: [64, 64]  # or one width, for two layers
activation: relu  # or tanh, leaky_relu, elu, sigmoid, silu or gelu
torso: auto  # conv for pictures, else dense; or module:Class, a torch module before the hidden layers
convolutions: []  # such as [32x8/4, 64x3/2, residual]; if empty, they suit the picture's size
memory: 0  # the width of PPO's recurrent layer; 0 for none
sequence_steps: 32  # how far back the gradient goes through that layer
orthogonal_init: true  # else PPO's first weights are uniform, as torch's are
normalise_observations: true
compensate_normaliser: false  # PPO adjusts its first layers as the normaliser moves
squash_actions: false  # a tanh on the mean of continuous actions

# Exploration noise is learned, above a floor that sinks from the first value to the second
# over the budget. With less noise, gaits get quicker but fall more in the stock env.
initial_log_std: -0.5
min_log_std: -1.5
log_std_power: 0.5  # the floor follows this power of the share used
max_log_std: null  # if set, a ceiling sinks from the first value to this, late in the budget

# Shaping. It changes what is learned from, never a score or a logged return.
reward:
  scale: 0.1
  normalise: false  # keep returns about `scale` in size, whatever the env's rewards
  clip: null  # the largest size of a reward, after scaling and normalising
  # For walkers: what replaces a fall's -100, at the start and at the end of the budget.
  first_fall: -1
  last_fall: -100
  fall_power: 1  # it follows this power of the share used
  # For walkers: this is taken off the 4.33 that a metre earns. It rises from 0 over the budget,
  # so that gaits become more efficient instead of ever faster.
  last_metre_cost: 3.5
  # For walkers: treat the finish line, which they cannot see, as a time-out.
  bootstrap_finish: true
  # Bonuses for each step, for each metre that a walker gains, and for each hundredth of a second
  # (at `fps`) that it survives the laser.
  step_coef: 0
  distance_coef: 0
  laser_survive_per_cs: 0
  max_progress_bonus: 0.5  # the most that they add up to in one step
  fall_progress_scale: 0.25  # their scale in the step of a fall

# With the five switches off and n_step at 1, it is plain DQN. docs/discrete.md has the rest.
rainbow:
  double: true
  duelling: true
  noisy: true  # else epsilon-greedy
  prioritised: true
  n_step: 3
  distributional: true
  atoms: 51
  min_value: -10  # the range of discounted returns, after reward.scale
  max_value: 10
  buffer_size: 100k
  learning_starts: 2000  # random steps before the first update
  target_interval: 10  # minibatches between updates of the target network
  target_tau: 1  # how far each moves it: 1 is a hard update, and less a soft one
  priority_exponent: 0.5
  first_correction: 0.4  # the importance weights' exponent, which rises to 1 over the budget
  initial_noise: 0.5
  last_epsilon: 0.05  # it falls from 1 to this
  epsilon_share: 0.2  # over this share of the budget

# AlphaZero and MuZero. docs/games.md explains the search.
zero:
  simulations: 16  # for each move in training
  test_simulations: 32  # in a game's tests and in `predict`; other envs take 0, the bare network
  considered_moves: 16  # at the root of a search
  q_scale: 0.2  # how much the moves' values count against the network's probabilities
  least_spread: 2  # differences in value are divided by their spread, or by this if it is more
  looks_ahead: false  # AlphaZero tries every move and reply at a new node, to see wins at once
  random_moves: 0  # the share of the moves in training that are random
  random_opening: 0  # an episode in training begins with up to this many random moves
  buffer_size: 100k  # positions
  surprising_share: 0  # of a minibatch, drawn from where the search was most wrong about a move
  unroll_steps: 4  # MuZero trains its model over this many moves
  model_depth: 1  # MuZero's model has the first of the `hidden` layers, up to this many
  model_coef: 4  # the weight of its loss for rewards and endings
  state_coef: 16  # the weight of its loss for the next state

# Soft actor-critic. docs/sac.md explains these.
sac:
  buffer_size: 300k
  learning_starts: 1000  # random steps before the first update
  n_step: 3
  target_tau: 0.01  # how far each minibatch moves the target critics
  initial_temperature: 0.2
  target_entropy: null  # null is -1 for each action

# A3C
workers: null  # its processes; by default one for each core, and at least two

# NFSP
nfsp:
  anticipation: 0.1  # the share of its hands in which a player follows the best response
  anticipation_schedule: null
  epsilon: 0.06  # the share of that one's moves that are random
  epsilon_schedule: null
  buffer_size: 200k  # the latest moves, from which the best response learns
  reservoir_size: 1M  # moves of all the best responses, from which the average policy learns
  recency: 0  # the n-th of those counts n to this power; 0 gives the plain average
  smoothing: 0  # the policy's weights are averaged over about this share of the updates so far
  value_scale: 4  # on rewards, which lie between -1 and 1

# PPO in an env with many agents
agents:
  policies: {}  # from an agent's name, kind or pattern to a policy; by default each kind has one
  frozen: []  # policies that do not learn
  start_from: {}  # from a policy to the run or checkpoint whose weights it starts with
  are_rivals: null  # they are scored against scripts; null leaves it to the env
  match_interval: 200k  # steps between two matches against those
  match_episodes: 8  # for each policy in a match

# Board games
self_play:
  pool_size: 16  # earlier selves that are kept
  pool_interval: 250k  # steps between two of them
  newest_share: 0.5  # of the boards, where the opponent is the newest policy
  random_moves: 0.05  # the share of an opponent's moves that are random
  match_interval: 250k  # steps between the games against fixed opponents, and for Elo
  match_games: 100  # against each of them; a fifth as many where we have no rules of our own
  material_coef: 0  # in chess, a reward for each pawn's worth of material that is gained

# A beam that chases a walker. It is off if no episode lasts until it activates.
laser_activate_after: null  # steps
laser_range: 2  # metres behind the hull, where it starts
laser_speed: 0.025  # metres a step
laser_acceleration: 5e-5  # added to its speed each step

# Where it runs
compute_chain: [opencl, torch]  # the first that works, of opencl, layers and torch (or aten, cpu)
env_backend: auto  # opencl, for an env that has a kernel or can be compiled, or gymnasium
vector: async  # Gymnasium's envs in a worker for each core, or sync: in this process
device: null  # a number from `walker-tui doctor`, or part of a name; null is the fastest
opencl_min_elements: 8192  # layers: smaller work goes to torch
opencl:
  lanes: null  # envs or samples in a work-item: 1, 4, 8 or 16; null suits the device
  max_param_cache_mb: 256  # layers: weights kept on the device
  max_buf_cache_mb: 128  # layers: scratch buffers kept for reuse
  drop_scratch_each_update: false

# Replay
fps: null  # steps a second; null is the env's own
record_video_container: mp4  # or webm or gif, for a video whose name has no ending

# The web page
dashboard:
  enabled: false  # serve it while training
  host: 127.0.0.1  # any other than this machine's own needs the token that is printed
  port: 8765  # 0 takes a free one
  board_fps: 2  # updates a second
  stats_path: null  # a .json file that gets a copy of live_stats.json
