"""One frozen view of a run. The app, the headless printer and live_stats.json all show it."""

from dataclasses import dataclass, field
from typing import Literal

State = Literal["starting", "training", "testing", "paused", "finished", "stopped", "failed"]
ValidationState = Literal["waiting", "passed", "failed", "unavailable"]


@dataclass(frozen=True)
class StockScore:
    """A checkpoint's mean over deterministic episodes of the stock Gymnasium env."""

    mean: float
    episodes: int
    steps: int
    seconds: float  # into the run
    device_mean: float | None  # the same policy's, in the device's physics


@dataclass(frozen=True)
class Validation:
    state: ValidationState = "unavailable"
    checks: int = 0
    worst_error: float | None = None
    worst_quantity: str | None = None
    checked_at: float | None = None  # Unix time
    seconds: float = 0.0  # spent on it, here and in the child


@dataclass(frozen=True)
class DeviceUsage:
    bytes_by_purpose: dict[str, int]
    pool_bytes: int
    pool_idle_bytes: int
    pool_requests: int
    pool_reuses: int
    programs: int
    build_seconds: float
    kernel_cache_bytes: int


@dataclass(frozen=True)
class Platform:
    backend: str
    env_backend: str
    device: str


@dataclass(frozen=True)
class Notice:
    number: int
    text: str
    is_warning: bool


@dataclass(frozen=True)
class Snapshot:
    env: str
    seed: int
    state: State = "starting"
    activity: str = ""
    run_dir: str | None = None
    updated_at: float = 0.0  # Unix time

    steps: int = 0
    step_budget: int | None = None
    budget_used: float = 0.0
    episodes: int = 0
    steps_per_second: float | None = None
    seconds: float = 0.0
    seconds_left: float | None = None

    # In the training physics, with exploration noise: not scores. Oldest first, thinned.
    training_returns: tuple[float, ...] = ()
    episode_lengths: tuple[float, ...] = ()
    training_return: float | None = None
    episode_length: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)

    goal: float | None = None
    best: StockScore | None = None
    solved: StockScore | None = None

    platform: Platform | None = None
    usage: DeviceUsage | None = None
    process_bytes: int = 0
    cpu_percent: float = 0.0
    validation: Validation = Validation()
    notices: tuple[Notice, ...] = ()
