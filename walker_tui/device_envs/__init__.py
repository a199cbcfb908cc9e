"""Envs whose physics is a kernel. `DeviceEnv` and `Field` are public: see docs/envs.md."""

from walker_tui.device_envs import board_games, cartpole, walker
from walker_tui.device_envs.base import DeviceEnv, Field

__all__ = ["DeviceEnv", "Field", "board_games", "cartpole", "walker"]
