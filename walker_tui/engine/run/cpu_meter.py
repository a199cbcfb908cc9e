"""How busy a run keeps the processor."""

from contextlib import suppress

import psutil

from walker_tui.children import living_pids
from walker_tui.engine.clock import awake_seconds
from walker_tui.machine import usable_cores

LEAST_SECONDS = 0.4  # the system counts a process's time in ticks of up to 16 ms


class CpuMeter:
    def __init__(self) -> None:
        self._most = 100.0 * usable_cores()
        self._read_at, self._used, self._percent = awake_seconds(), _seconds_by_pid(), 0.0

    def percent(self) -> float:
        """Of one core, as `top` gives it, for this process and its children."""
        now = awake_seconds()
        if now - self._read_at >= LEAST_SECONDS:
            used = _seconds_by_pid()
            work = sum(seconds - self._used.get(pid, 0.0) for pid, seconds in used.items())
            self._percent = min(self._most, 100 * work / (now - self._read_at))
            self._read_at, self._used = now, used
        return self._percent


def _seconds_by_pid() -> dict[int | None, float]:
    used = {}
    for pid in (None, *living_pids.copy()):
        with suppress(psutil.NoSuchProcess):
            times = psutil.Process(pid).cpu_times()
            used[pid] = times.user + times.system
    return used
