"""The public names for envs whose physics is a kernel: see docs/envs.md."""

import sys

from walker_tui.envs import device_env as base
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.plugins import all_tasks
from walker_tui.structs import Field
from walker_tui.tasks.cartpole import device_env as cartpole
from walker_tui.tasks.games import device_env as board_games
from walker_tui.tasks.lander import device_env as lander
from walker_tui.tasks.walker import device_env as walker

__all__ = ["DeviceEnv", "Field", "base", "board_games", "cartpole", "lander", "walker"]

all_tasks()  # first, so that a user's class for one of their twins takes its place

# These modules were released under this package, so importing them from here must go on working.
for _name in ("base", "board_games", "cartpole", "lander", "walker"):
    sys.modules[f"{__name__}.{_name}"] = globals()[_name]
