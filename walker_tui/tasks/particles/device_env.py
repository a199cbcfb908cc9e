"""simple_spread on the device."""

from pathlib import Path
from typing import Any

import numpy as np

from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import EnvFacts
from walker_tui.structs import Field, Struct

FOLLOWED = {"N", "local_ratio", "max_cycles", "continuous_actions", "max_episode_steps"}
NAMES = ("x", "y", "vx", "vy", "landmark_x", "landmark_y")


class Spread(DeviceEnv):
    twin = "mpe/simple_spread-v4"
    follows_kwargs = True

    def __init__(self, facts: EnvFacts) -> None:
        super().__init__(facts)
        self.state = [Field(name, (len(facts.agents or ()),)) for name in NAMES]
        self.kernel_files = (Struct("State", self.fields), Path(__file__).with_name("spread.cl"))
        self.refuse_other_arguments(FOLLOWED)

    def defines(self) -> dict[str, object]:
        return {"LOCAL_RATIO": float(self.facts.recipe.kwargs.get("local_ratio", 0.5))}

    def read_twin(self, env: Any) -> dict[str, Any]:
        world = env.unwrapped.world
        pairs = zip(world.agents, world.landmarks, strict=True)
        rows = [[*a.state.p_pos, *a.state.p_vel, *landmark.state.p_pos] for a, landmark in pairs]
        return dict(zip(NAMES, np.transpose(rows), strict=True))
