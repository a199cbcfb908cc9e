"""CartPole: the smallest task that has a device env."""

from typing import Any

from walker_tui.config.schema import Config
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task, register_device_vector_env
from walker_tui.tasks.cartpole.device_env import CartPole


class CartPoleTask(Task[Config]):
    device_envs = (CartPole,)
    tuned_presets = (TunedPreset("cartpole", "opencl"),)

    def register_envs(self, gymnasium: Any) -> None:
        register_device_vector_env(gymnasium, "walker_tui/DeviceCartPole-v0", CartPole.twin)
