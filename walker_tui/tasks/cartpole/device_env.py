"""CartPole on the device, and the example for a device env of your own."""

from pathlib import Path
from typing import Any

from walker_tui.envs.device_env import DeviceEnv


class CartPole(DeviceEnv):
    twin = "CartPole-v1"
    twin_source = "gymnasium.envs.classic_control.cartpole:CartPoleEnv()"
    kernel_files = (Path(__file__).with_name("cartpole.cl"),)
    state = ("x", "speed", "angle", "spin")

    def read_twin(self, env: Any) -> dict[str, Any]:
        return dict(zip(self.state, env.unwrapped.state, strict=True))
