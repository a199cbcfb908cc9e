"""A parallel env with two kinds of agent, and a kernel for it.

walker-tui check --env examples/errands.py
walker-tui train --env examples/errands.py --steps 200k
"""

from pathlib import Path

import numpy as np
import pettingzoo
from gymnasium import spaces

from walker_tui.device_envs import DeviceEnv, Field


class Errands(pettingzoo.ParallelEnv):
    """All see a number from 0 to 2. The pickers should name it, and the aimer should aim at it.

    The number below it is forbidden, and a picker that names the wrong one is out.
    """

    metadata = {"name": "errands"}  # noqa: RUF012
    possible_agents = ("picker_0", "picker_1", "aimer")
    max_cycles = 6

    def observation_space(self, agent):
        return spaces.Box(0, 2, (1,)) if agent == "aimer" else spaces.Discrete(3)

    def action_space(self, agent):
        return spaces.Box(-1, 3, (1,)) if agent == "aimer" else spaces.Discrete(3)

    def _show(self, agents):
        seen = {a: np.float32([self.number]) if a == "aimer" else self.number for a in agents}
        mask = np.arange(3) != (self.number - 1) % 3
        return seen, {agent: {} if agent == "aimer" else {"action_mask": mask} for agent in agents}

    def reset(self, seed=None, options=None):
        self.agents, self.steps = list(self.possible_agents), 0
        self.number = int(np.random.default_rng(seed).integers(3))
        return self._show(self.agents)

    def step(self, actions):
        rewards = {a: 1 - abs(np.ravel(action)[0] - self.number) for a, action in actions.items()}
        terminated = {agent: agent != "aimer" and rewards[agent] < 1 for agent in actions}
        self.number, self.steps = (self.number + 1) % 3, self.steps + 1
        truncated = dict.fromkeys(actions, self.steps >= self.max_cycles)
        self.agents = [agent for agent in actions if not (terminated[agent] or truncated[agent])]
        observations, infos = self._show(actions)
        return observations, rewards, terminated, truncated, infos


pettingzoo.register("parallel", "examples/Errands-v0", Errands)


class ErrandsKernel(DeviceEnv):
    twin = "examples/Errands-v0"
    kernel_files = (Path(__file__).with_name("errands.cl"),)
    state = ("number", Field("forbidden", (3, 1), "u4"))
    has_masks = True

    def read_twin(self, env):
        of_pickers = 1 << (env.number - 1) % 3
        return {"number": env.number, "forbidden": [[of_pickers], [of_pickers], [0]]}
