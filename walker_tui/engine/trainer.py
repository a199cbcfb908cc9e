"""The seam between the run loop and an algorithm: one training iteration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from walker_tui.config.schema import Config
from walker_tui.engine.policy import Policy
from walker_tui.model.network import Tensors
from walker_tui.model.ppo import Episode
from walker_tui.model.usage import DeviceUsage
from walker_tui.runs.snapshot import Platform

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
    platform: Platform

    @property
    def needs_validation(self) -> bool: ...

    def iterate(self, number: int, budget_used: float) -> Iteration:
        """Collects and learns. Its random numbers depend on the seed and `number` alone."""

    def prepare_check(self) -> Check:
        """Gathers the last iteration's live data, and changes nothing that training depends on."""

    def policy(self) -> Policy: ...

    def rehearse(self, policy: Policy, count: int, seed: int) -> list[Episode] | None:
        """Deterministic episodes in the device's physics, if training uses it."""

    def state(self) -> Tensors: ...

    def load(self, state: Tensors, with_envs: bool = True) -> None: ...

    def usage(self) -> DeviceUsage | None: ...

    def drop_caches(self) -> None: ...
