"""Divides a run's working time among its phases."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock, Thread
from typing import Literal, get_args

from walker_tui.runs.progress_record import without_pauses

Phase = Literal["starting", "training", "testing", "paused"]

HEARTBEAT_SECONDS = 0.1
LEAST_SLEEP_SECONDS = 0.75


class AwakeTime:
    """No system clock leaves out both Ctrl-Z and a closed lid, so a thread watches for gaps."""

    def __init__(self, wall_clock: Callable[[], float], work_clock: Callable[[], float]) -> None:
        self._lock, self._wall_clock, self._work_clock = Lock(), wall_clock, work_clock
        self._seen_at, self._work, self._asleep = wall_clock(), work_clock(), 0.0
        Thread(target=self._beat, name="clock", daemon=True).start()

    def _beat(self) -> None:
        while True:
            time.sleep(HEARTBEAT_SECONDS)
            self.seconds()

    def seconds(self) -> float:
        with self._lock:
            now, work = self._wall_clock(), self._work_clock()
            # A long call that holds the GIL leaves a gap too, but it uses the processor.
            idle = (now - self._seen_at) - (work - self._work)
            if idle > LEAST_SLEEP_SECONDS:
                self._asleep += idle
            self._seen_at, self._work = now, work
            return now - self._asleep


@cache
def _awake_time() -> AwakeTime:
    return AwakeTime(time.perf_counter, time.process_time)


def awake_seconds() -> float:
    """Like `time.perf_counter`, but it stands still while the process is suspended."""
    return _awake_time().seconds()


class Clock:
    def __init__(self) -> None:
        self.phase: Phase = "starting"
        self._since = awake_seconds()
        self._seconds: dict[Phase, float] = defaultdict(float)

    def seconds(self, phase: Phase) -> float:
        running = awake_seconds() - self._since if phase == self.phase else 0.0
        return self._seconds[phase] + running

    def phases(self) -> dict[Phase, float]:
        return {phase: self.seconds(phase) for phase in get_args(Phase)}

    def add(self, earlier: dict[Phase, float]) -> None:
        for phase, seconds in earlier.items():
            self._seconds[phase] += seconds

    @property
    def wall_seconds(self) -> float:
        return sum(self._seconds.values()) + awake_seconds() - self._since

    @property
    def active_seconds(self) -> float:
        return without_pauses(self.phases())

    def _switch(self, phase: Phase) -> None:
        now = awake_seconds()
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
