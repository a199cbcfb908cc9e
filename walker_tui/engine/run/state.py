"""A run as it stands, which all parts of a session look at."""

from dataclasses import asdict, dataclass, replace
from typing import Any, cast

from walker_tui.config.schema import Config
from walker_tui.engine.clock import Clock
from walker_tui.engine.evaluation.candidates import Candidates
from walker_tui.engine.evaluation.evaluator import Evaluator
from walker_tui.engine.run.channel import Channel
from walker_tui.engine.run.progress import Progress, budget_shares
from walker_tui.engine.training.trainer import Trainer
from walker_tui.engine.validation.validator import LiveValidator
from walker_tui.runs.record import Record
from walker_tui.runs.snapshot import Change, Validation
from walker_tui.runs.writer import RunDirectory

QUEUED_SHARE = 0.05  # of the updates so far, so that an early solve is still seen when it comes


@dataclass
class RunState:
    trainer: Trainer[Any]  # another takes its place if its backend fails
    validator: LiveValidator | None
    evaluator: Evaluator
    candidates: Candidates
    clock: Clock
    directory: RunDirectory
    channel: Channel
    past: Record  # without this session's warnings and checks, which are kept where they arise
    progress: Progress = Progress()  # noqa: RUF009

    @property
    def config(self) -> Config:
        return cast(Config, self.trainer.config)

    @property
    def counts(self) -> dict[str, int]:
        return asdict(self.progress)

    @property
    def budget_shares(self) -> list[float]:
        return budget_shares(self.config, self.progress, self.clock.active_seconds)

    @property
    def schedule_share(self) -> float:
        """The share of the budget that schedules follow."""
        return self.budget_shares[0]

    def next_schedule_shares(self) -> list[float]:
        """One for each update that is to be made before the session looks again."""
        queueing, config, progress = self.trainer.queueing, self.config, self.progress
        if queueing is None or config.max_episodes:
            return [self.schedule_share]
        count = max(1, min(queueing.most_updates, int(QUEUED_SHARE * progress.updates)))
        if not config.steps:
            return [self.schedule_share] * count
        starts = range(progress.steps, config.steps, queueing.steps_each)
        return [steps / config.steps for steps in starts[:count]]

    @property
    def has_met_until(self) -> bool:
        return self.config.until is not None and self.evaluator.goal_is_met

    @property
    def has_work(self) -> bool:
        return max(self.budget_shares) < 1.0 and not self.has_met_until

    @property
    def record(self) -> Record:
        """The whole run's."""
        status = self.validator.status if self.validator else Validation()
        if status.state == "waiting" and not self.trainer.resources.needs_validation:
            status = Validation()
        new = (notice.text for notice in self.channel.snapshot.notices if notice.is_warning)
        warnings = tuple(dict.fromkeys([*self.past.warnings, *new]))
        return replace(self.past, warnings=warnings, validation=status.after(self.past.validation))

    def add_change(self, key: str, before: Any, now: Any) -> None:
        change = Change(self.progress.steps, key, before, now)
        self.past = replace(self.past, changes=(*self.past.changes, change))
        self.channel.note(f"{key} changed from {before} to {now} at step {change.steps:,}")

    def note_platform(self) -> None:
        """Call it when training is about to go on."""
        before, now = self.past.platform, self.trainer.resources.platform
        if before and before.backend != now.backend:
            self.add_change("backend", before.backend, now.backend)
        self.past = replace(self.past, platform=now)

    def rewind(self, progress: Progress) -> None:
        """A change that was made since then stays, so it now dates from there."""
        self.progress = progress
        dated = (replace(each, steps=min(each.steps, progress.steps)) for each in self.past.changes)
        self.past = replace(self.past, changes=tuple(dated))
