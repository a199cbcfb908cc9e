"""Says in plain words when training is going badly."""

import math
from collections import deque

from walker_tui.report import count

KL_UPDATES = 5
KL_LIMIT = 0.1  # a healthy update's is near 0.01
STALL_SHARE = 0.25  # of the budget
STALL_UPDATES = 50


class Diagnostician:
    def __init__(self) -> None:
        self._divergences: deque[float] = deque(maxlen=KL_UPDATES)
        self._record = -math.inf
        self._record_steps, self._record_share, self._updates_since = 0, 0.0, 0

    def diagnose(
        self, metrics: dict[str, float], steps: int, budget_used: float, may_level_off: bool
    ) -> str:
        """Call it after each update. Empty if all is well."""
        self._divergences.append(metrics.get("approx_kl", 0.0))
        self._updates_since += 1
        if metrics["training_return"] > self._record:
            self._record, self._record_steps = metrics["training_return"], steps
            self._record_share, self._updates_since = budget_used, 0

        if sum(self._divergences) / KL_UPDATES > KL_LIMIT:
            return (
                "KL has exploded: each update changes the policy too much. Lower the learning rate."
            )
        waited = (
            self._updates_since >= STALL_UPDATES and budget_used - self._record_share > STALL_SHARE
        )
        if waited and not may_level_off:
            return (
                f"Training has stalled: no better return since step {count(self._record_steps)}. "
                "Try another learning rate or more entropy."
            )
        return ""
