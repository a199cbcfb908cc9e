"""The walkers' Gymnasium ids, and facts of the stock envs."""

WALKER = "BipedalWalker-v3"
HARDCORE = "BipedalWalkerHardcore-v3"
LASER_WALKER = "walker_tui/LaserWalker-v0"
CUSTOM_WALKER = "walker_tui/CustomWalker-v0"

STEP_LIMITS = {WALKER: 1600, HARDCORE: 2000, CUSTOM_WALKER: 1600}
STEPS_PER_SECOND = 50
FALL_REWARD = -100.0  # what a walker gets for a fall, or for being caught
