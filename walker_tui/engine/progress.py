"""How far a run has come, and how much of its budget that is."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, get_args

from walker_tui.config.schema import Config
from walker_tui.engine.trainer import Iteration

Phase = Literal["starting", "training", "testing", "paused"]


@dataclass(frozen=True)
class Progress:
    steps: int = 0
    updates: int = 0
    episodes: int = 0

    def after(self, iteration: Iteration) -> "Progress":
        episodes = self.episodes + len(iteration.episodes)
        return Progress(self.steps + iteration.steps, self.updates + 1, episodes)


class Clock:
    """Divides a run's wall time among its phases."""

    def __init__(self) -> None:
        self.phase: Phase = "starting"
        self._since = time.monotonic()
        self._seconds: dict[Phase, float] = defaultdict(float)

    def seconds(self, phase: Phase) -> float:
        return self._seconds[phase] + (time.monotonic() - self._since) * (phase == self.phase)

    def phases(self) -> dict[Phase, float]:
        return {phase: self.seconds(phase) for phase in get_args(Phase)}

    def add(self, earlier: dict[Phase, float]) -> None:
        for phase, seconds in earlier.items():
            self._seconds[phase] += seconds

    @property
    def wall_seconds(self) -> float:
        return sum(self._seconds.values()) + time.monotonic() - self._since

    @property
    def active_seconds(self) -> float:
        return self.wall_seconds - self.seconds("paused")

    def _switch(self, phase: Phase) -> None:
        now = time.monotonic()
        self._seconds[self.phase] += now - self._since
        self.phase, self._since = phase, now

    @contextmanager
    def during(self, phase: Phase) -> Iterator[None]:
        outer = self.phase
        self._switch(phase)
        try:
            yield
        finally:
            self._switch(outer)


def budget_shares(config: Config, progress: Progress, seconds: float) -> list[float]:
    """The share used of each limit that is set. The first is the one that schedules follow."""
    limits = [
        (progress.steps, config.steps),
        (seconds / 60, config.minutes),
        (progress.episodes, config.max_episodes),
    ]
    return [min(1.0, used / limit) for used, limit in limits if limit] or [0.0]


def seconds_left(
    config: Config, progress: Progress, seconds: float, steps_per_second: float | None
) -> float | None:
    estimates = []
    if config.steps and steps_per_second:
        estimates.append((config.steps - progress.steps) / steps_per_second)
    if config.minutes:
        estimates.append(60 * config.minutes - seconds)
    return max(0.0, min(estimates)) if estimates else None
