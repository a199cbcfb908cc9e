"""One frozen view of a run. The app, the headless printer and live_stats.json all show it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pydantic_core

from walker_tui.cl.usage import DeviceUsage

State = Literal[
    "starting", "training", "testing", "paused", "finished", "stopped", "failed", "dead"
]
ValidationState = Literal["waiting", "passed", "failed", "unavailable"]


@dataclass(frozen=True)
class StockScore:
    """A checkpoint's mean over deterministic episodes of the stock Gymnasium env."""

    mean: float
    std: float
    episodes: int
    steps: int
    seconds: float  # into the run
    device_mean: float | None  # the same policy's, in the device's physics
    cut_episodes: int = 0  # those that had not ended at the limit for envs that set none
    # Where the test cannot tell good policies apart, it beats an earlier score this much higher.
    allowance: float = 0.0
    measure: str = ""  # the name of an exact score, which has no episodes; then lower is better

    @property
    def merit(self) -> float:
        """Higher is better."""
        return -self.mean if self.measure else self.mean

    def reaches(self, goal: float) -> bool:
        return self.mean <= goal if self.measure else self.mean >= goal


def best_of(scores: Iterable[StockScore]) -> StockScore | None:
    best, highest = None, -math.inf
    for score in scores:
        if best is None or score.measure != best.measure:
            best, highest = score, score.merit
        elif score.merit + score.allowance > highest:
            best, highest = score, max(highest, score.merit)
    return best


def first_to_reach(threshold: float | None, scores: Iterable[StockScore]) -> StockScore | None:
    return None if threshold is None else next((s for s in scores if s.reaches(threshold)), None)


@dataclass(frozen=True)
class Change:
    """A config key, or the backend, was `before` up to this step and is `now` after it."""

    steps: int
    key: str
    before: Any
    now: Any


@dataclass(frozen=True)
class Validation:
    state: ValidationState = "unavailable"
    checks: int = 0
    worst_error: float | None = None
    worst_quantity: str | None = None
    checked_at: float | None = None  # Unix time
    seconds: float = 0.0  # spent on it, in the trainer and in torch

    def after(self, earlier: "Validation") -> "Validation":
        """Both together. A failure is never forgotten."""
        worst = max(earlier, self, key=lambda each: each.worst_error or 0.0)
        states = (self.state, earlier.state)
        verdicts: tuple[ValidationState, ...] = ("failed", "passed")
        return Validation(
            next((state for state in verdicts if state in states), self.state),
            earlier.checks + self.checks,
            worst.worst_error if earlier.checks else self.worst_error,
            worst.worst_quantity if earlier.checks else self.worst_quantity,
            self.checked_at or earlier.checked_at,
            earlier.seconds + self.seconds,
        )


@dataclass(frozen=True)
class Platform:
    backend: str
    env_backend: str
    device: str

    def __str__(self) -> str:
        return f"{self.backend} learner and {self.env_backend} physics on {self.device}"


@dataclass(frozen=True)
class Notice:
    number: int
    time: float  # Unix time
    text: str
    is_warning: bool


@dataclass(frozen=True)
class Snapshot:
    env: str
    seed: int
    state: State = "starting"
    activity: str = ""
    run_dir: str | None = None
    run_id: str = ""  # lasts through resuming and renaming; empty in runs of the first release
    pid: int = 0
    updated_at: float = 0.0  # Unix time

    steps: int = 0
    step_budget: int | None = None
    budget_used: float = 0.0
    episodes: int = 0
    seconds: float = 0.0  # less pauses
    seconds_at: float = 0.0  # the Unix time at which `seconds` was read
    train_seconds: float = 0.0  # less start-up and tests too
    seconds_left: float | None = None

    # The latest values, under progress.csv's names, and their past, thinned and oldest first.
    # Returns here are from the training physics, with exploration noise: they are not scores.
    metrics: dict[str, float] = field(default_factory=dict)
    history: dict[str, tuple[float, ...]] = field(default_factory=dict)

    phase_seconds: dict[str, float] = field(default_factory=dict)
    tunables: dict[str, float] = field(default_factory=dict)
    changes: tuple[Change, ...] = ()
    diagnosis: str = ""

    task_flags: dict[str, bool] = field(default_factory=dict)  # in JSON, each is a key of its own
    solved_score: float | None = None
    until: float | None = None
    scores: tuple[StockScore, ...] = ()
    best: StockScore | None = None
    solved: StockScore | None = None

    platform: Platform | None = None
    usage: DeviceUsage | None = None
    process_bytes: int = 0
    cpu_percent: float = 0.0
    validation: Validation = Validation()
    notices: tuple[Notice, ...] = ()

    def to_json(self) -> bytes:
        """Strict JSON, in which a number that is not finite is null."""
        own = {name: value for name, value in vars(self).items() if name != "task_flags"}
        own["env"], own["run_dir"] = _encodable(self.env), _encodable(self.run_dir)
        own["notices"] = [replace(each, text=_encodable(each.text)) for each in self.notices]
        own["changes"] = [
            replace(each, before=_encodable(each.before), now=_encodable(each.now))
            for each in self.changes
        ]
        return pydantic_core.to_json(own | self.task_flags, inf_nan_mode="null")

    def notices_after(self, number: int) -> list[Notice]:
        return [notice for notice in self.notices if notice.number > number]

    @property
    def is_over(self) -> bool:
        return self.state in ("finished", "stopped", "failed", "dead")


def _encodable(value: Any) -> Any:
    """A file's name may hold bytes that are not UTF-8."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
