"""Finds the stretch of training in which the return was highest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from walker_tui.envs.transition import Episode

LEAST_EPISODES = 20  # in a stretch
UPDATES_SHARE = 32  # a stretch lasts at least the updates before it, divided by this
DECLINE_ERRORS = 3  # standard errors


@dataclass(frozen=True)
class Stretch:
    """The episodes that ended in some consecutive updates."""

    first_update: int = 0
    episodes: int = 0
    total: float = 0.0
    squares: float = 0.0

    def with_episodes(self, episodes: Sequence[Episode]) -> "Stretch":
        return replace(
            self,
            episodes=self.episodes + len(episodes),
            total=self.total + sum(episode.score for episode in episodes),
            squares=self.squares + sum(episode.score**2 for episode in episodes),
        )

    def is_over(self, updates: int) -> bool:
        least_updates = max(1, self.first_update // UPDATES_SHARE)
        return self.episodes >= LEAST_EPISODES and updates >= self.first_update + least_updates

    @property
    def mean(self) -> float:
        return self.total / self.episodes

    @property
    def error(self) -> float:
        """The standard error of the mean."""
        return math.sqrt(max(0.0, self.squares / self.episodes - self.mean**2) / self.episodes)

    @property
    def level(self) -> float:
        """Lower than the mean, so that a lucky stretch of few episodes is not taken for a peak."""
        return self.mean - self.error

    def is_clearly_below(self, other: "Stretch") -> bool:
        return other.mean - self.mean > DECLINE_ERRORS * math.hypot(self.error, other.error)
