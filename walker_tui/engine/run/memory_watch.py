"""Watches the memory while a run trains."""

from itertools import pairwise

import numpy as np

from walker_tui.engine.clock import awake_seconds
from walker_tui.engine.run.history import Series
from walker_tui.machine import free_memory
from walker_tui.report import size

PERIOD_SECONDS = 2.0
LOW_MEMORY_BYTES = 200_000_000
GROWTH_SECONDS = 120
GROWTH_PARTS = 5
GROWTH_PER_PART = 1.03


class MemoryWatch:
    def __init__(self) -> None:
        self._was_low = self._has_grown = False
        self._look_at = 0.0

    @property
    def is_due(self) -> bool:
        return awake_seconds() >= self._look_at

    def new_warning(self, history: Series) -> str | None:
        free, self._look_at = free_memory(), awake_seconds() + PERIOD_SECONDS
        if free < LOW_MEMORY_BYTES and not self._was_low:
            self._was_low = True
            return f"Only {size(free)} of memory is free. The run is saved, and caches are dropped."
        if free >= 2 * LOW_MEMORY_BYTES:
            self._was_low = False

        full_from = int(np.argmax(history.get("replay_size") or [0]))  # filling it is no leak
        seconds, used = (history.get(name, ())[full_from:] for name in ("seconds", "process_mb"))
        is_long = len(used) > GROWTH_PARTS and seconds[-1] - seconds[0] >= GROWTH_SECONDS
        if self._has_grown or not is_long:
            return None
        # The first part is warm-up.
        levels = [np.median(part) for part in np.array_split(used, GROWTH_PARTS + 1)[1:]]
        self._has_grown = all(now > GROWTH_PER_PART * was for was, now in pairwise(levels))
        grown = f"Memory is growing steadily, from {levels[0]:.0f} MB to {levels[-1]:.0f} MB."
        return grown if self._has_grown else None
