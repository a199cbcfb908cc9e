"""Says in plain words when the training return has stopped rising."""

import math

from walker_tui.report import count

STALL_SHARE = 0.25  # of the budget
STALL_UPDATES = 50
FEWEST_EPISODES = 20  # the mean of fewer may be a matter of luck


class StallDetector:
    def __init__(self) -> None:
        self._record = -math.inf
        self._record_steps, self._record_share, self._updates_since = 0, 0.0, 0

    def diagnose(
        self, training_return: float, episodes: int, steps: int, budget_used: float
    ) -> str:
        """Call it after each update. Empty if all is well."""
        self._updates_since += 1
        is_early = episodes < FEWEST_EPISODES
        if is_early or training_return > self._record:
            self._record, self._record_steps = -math.inf if is_early else training_return, steps
            self._record_share, self._updates_since = budget_used, 0
        if self._updates_since < STALL_UPDATES or budget_used - self._record_share <= STALL_SHARE:
            return ""
        return (
            f"Training has stalled: no better return since step {count(self._record_steps)}. "
            "Try another learning rate or more exploration."
        )
