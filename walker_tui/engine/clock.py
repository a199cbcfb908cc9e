"""Divides a run's wall time among its phases."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, get_args

Phase = Literal["starting", "training", "testing", "paused"]


class Clock:
    def __init__(self) -> None:
        self.phase: Phase = "starting"
        self._since = time.perf_counter()
        self._seconds: dict[Phase, float] = defaultdict(float)

    def seconds(self, phase: Phase) -> float:
        running = time.perf_counter() - self._since if phase == self.phase else 0.0
        return self._seconds[phase] + running

    def phases(self) -> dict[Phase, float]:
        return {phase: self.seconds(phase) for phase in get_args(Phase)}

    def add(self, earlier: dict[Phase, float]) -> None:
        for phase, seconds in earlier.items():
            self._seconds[phase] += seconds

    @property
    def wall_seconds(self) -> float:
        return sum(self._seconds.values()) + time.perf_counter() - self._since

    @property
    def active_seconds(self) -> float:
        return self.wall_seconds - self.seconds("paused")

    def _switch(self, phase: Phase) -> None:
        now = time.perf_counter()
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
