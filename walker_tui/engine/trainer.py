"""The seam between the run loop and an algorithm: one training iteration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from walker_tui.config.schema import Config
from walker_tui.engine.equipment import Equipment
from walker_tui.engine.policy import Policy
from walker_tui.errors import BackendFault
from walker_tui.model.network import Tensors
from walker_tui.model.ppo import Episode

# Runs in a child process, and gives each quantity's error relative to the reference.
Check = Callable[[], dict[str, float]]


@dataclass(frozen=True)
class Iteration:
    steps: int
    episodes: list[Episode]
    metrics: dict[str, float]
    phase_seconds: dict[str, float]


class Trainer(Protocol):
    config: Config
    equipment: Equipment
    tunables: tuple[str, ...]  # the keys that may change while it runs

    def iterate(self, number: int, budget_used: float) -> Iteration:
        """Collects and learns. Its random numbers depend on the seed and `number` alone."""

    def prepare_check(self) -> Check:
        """Gathers the last iteration's live data, and changes nothing that training depends on."""

    def policy(self) -> Policy: ...

    def state(self) -> Tensors: ...

    def load(self, state: Tensors, with_envs: bool = True) -> None: ...


def check_finite(values: dict[str, Any], number: int) -> None:
    if not np.isfinite(np.concatenate([*values.values()], axis=None)).all():
        name = next(name for name, value in values.items() if not np.isfinite(value).all())
        raise BackendFault(f"{name} is not finite after update {number + 1}")
