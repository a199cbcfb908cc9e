"""Both games of Tag on the device."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import EnvFacts
from walker_tui.structs import Field, Struct
from walker_tui.tasks.tag import rules

KERNELS = Path(__file__).with_name("kernels")
AGENTS_PER_CELL = 4  # so that the nine cells around an agent nearly always hold its neighbours


def _arguments(facts: EnvFacts) -> dict[str, Any]:
    return {key: value for key, value in facts.recipe.kwargs.items() if key != "max_episode_steps"}


def _constants(*names: str) -> dict[str, object]:
    return {name: getattr(rules, name) for name in names}


class GridTagKernel(DeviceEnv):
    twin = "walker_tui/Tag-v0"
    follows_kwargs = True

    def __init__(self, facts: EnvFacts) -> None:
        super().__init__(facts)
        self._rules = rules.GridRules(**_arguments(facts))
        self.state = [Field(name, (self._rules.taggers + 1,)) for name in "xy"]
        self.kernel_files = (Struct("State", self.fields), KERNELS / "grid.cl")

    def defines(self) -> dict[str, object]:
        rewards = _constants("GRID_TAG_REWARD", "GRID_TAG_PENALTY", "GRID_STEP_REWARD")
        return rewards | _constants("GRID_SOFTENING") | {"SIDE": float(self._rules.side)}

    def read_twin(self, env: Any) -> dict[str, Any]:
        return dict(zip("xy", env.unwrapped.cells.T, strict=True))


class ContinuousTagKernel(DeviceEnv):
    twin = "walker_tui/TagContinuous-v0"
    follows_kwargs = True

    def __init__(self, facts: EnvFacts) -> None:
        super().__init__(facts)
        self._rules = rules.ContinuousRules(**_arguments(facts))
        agents = self._rules.taggers + self._rules.runners
        self._most_cells = max(1, math.isqrt(agents // AGENTS_PER_CELL))
        self.state = [
            *(Field(name, (agents,)) for name in ("x", "y", "vx", "vy")),
            Field("is_free", (agents,)),  # 1 or 0
            # The free agents in the order of a grid's cells: see cells.cl
            Field("cells_a_side", (), "i4", by_lane=True),
            Field("cell_start", (self._most_cells**2 + 1,), "i4", by_lane=True),
            Field("sorted_agent", (agents,), "i4", by_lane=True),
            Field("sorted_motion", (agents, 4), by_lane=True),
        ]
        files = (KERNELS / name for name in ("cells.cl", "continuous.cl"))
        self.kernel_files = (Struct("State", self.fields), *files)

    def defines(self) -> dict[str, object]:
        return {
            **_constants("NEIGHBOURS", "OWN_NUMBERS", "NEIGHBOUR_NUMBERS", "TAG_DISTANCE"),
            **_constants("SPEED", "AGILITY"),
            "TAGGERS": self._rules.taggers,
            "SIDE": float(self._rules.width),
            "AGENTS_PER_CELL": AGENTS_PER_CELL,
            "MOST_CELLS": self._most_cells,
        }

    def read_twin(self, env: Any) -> dict[str, Any]:
        """Its grid has one cell. A step makes a finer one."""
        env = env.unwrapped
        motion, order = np.hstack([env.position, env.velocity]), np.argsort(~env.is_free)
        return dict(zip(("x", "y", "vx", "vy"), motion.T, strict=True)) | {
            "is_free": env.is_free,
            "cells_a_side": 1,
            "cell_start": [0] + [env.is_free.sum()] * self._most_cells**2,
            "sorted_agent": order,
            "sorted_motion": motion[order],
        }
