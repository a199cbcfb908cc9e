"""How far a run has come, and how much of its budget that is."""

from dataclasses import dataclass

from walker_tui.config.schema import Config
from walker_tui.engine.training.trainer import Iteration


@dataclass(frozen=True)
class Progress:
    steps: int = 0
    updates: int = 0
    episodes: int = 0

    def after(self, iteration: Iteration) -> "Progress":
        episodes = self.episodes + len(iteration.episodes)
        return Progress(self.steps + iteration.steps, self.updates + 1, episodes)


def budget_shares(config: Config, progress: Progress, seconds: float) -> list[float]:
    """The share used of each limit that is set. The first is the one that schedules follow."""
    limits = [
        (progress.steps, config.steps),
        (seconds / 60, config.minutes),
        (progress.episodes, config.max_episodes),
    ]
    return [min(1.0, used / limit) for used, limit in limits if limit] or [0.0]
