"""A run as it stands, which all parts of a session look at."""

from dataclasses import dataclass
from typing import Any, cast

from walker_tui.config.schema import Config
from walker_tui.engine.clock import Clock
from walker_tui.engine.evaluation.evaluator import Evaluator
from walker_tui.engine.run.progress import Progress, budget_shares
from walker_tui.engine.training.trainer import Trainer
from walker_tui.runs.directory import RunDirectory


@dataclass
class RunState:
    trainer: Trainer[Any]  # another takes its place if its backend fails
    evaluator: Evaluator
    clock: Clock
    directory: RunDirectory
    progress: Progress = Progress()  # noqa: RUF009

    @property
    def config(self) -> Config:
        return cast(Config, self.trainer.config)

    @property
    def budget_shares(self) -> list[float]:
        return budget_shares(self.config, self.progress, self.clock.active_seconds)

    @property
    def schedule_share(self) -> float:
        """The share of the budget that schedules follow."""
        return self.budget_shares[0]

    @property
    def has_met_until(self) -> bool:
        return self.config.until is not None and self.evaluator.goal_is_met

    @property
    def has_work(self) -> bool:
        return max(self.budget_shares) < 1.0 and not self.has_met_until
