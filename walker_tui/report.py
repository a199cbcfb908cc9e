"""A snapshot in words, the same in the app and in headless output."""

import math
import time
from pathlib import Path

from walker_tui.errors import InputError
from walker_tui.model.games import GAMES
from walker_tui.runs.directory import RUNS
from walker_tui.runs.live import read_snapshot, with_life_signs
from walker_tui.runs.snapshot import Snapshot, Validation

MISSING = "–"
RUN_COLUMNS = ("Run", "Env", "Steps", "Stock score", "State", "Age")


def count(number: float | None) -> str:
    if number is None or not math.isfinite(number):
        return MISSING
    for unit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= unit * 0.9995:
            return f"{number / unit:.3g}{suffix}"
    return f"{number:.0f}"


def size(byte_count: float) -> str:
    return f"{count(byte_count)}B"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def figure(value: float | None, style: str = ".1f") -> str:
    return MISSING if value is None or math.isnan(value) else format(value, style)


def record_rows(metrics: dict[str, float]) -> list[tuple[str, str]]:
    """A board game's latest results against its fixed opponents, in percent."""
    return [
        (
            f"vs {opponent}",
            " ".join(
                f"{r[0].upper()} {metrics[f'{r}_{opponent}']:.0%}"
                for r in ("wins", "draws", "losses")
            ),
        )
        for opponent in ("random", "search")
        if f"wins_{opponent}" in metrics
    ]


def progress_line(snapshot: Snapshot) -> str:
    metrics, best = snapshot.metrics, snapshot.best
    parts = [
        f"{duration(snapshot.seconds):>5}",
        f"{count(snapshot.steps):>5} steps ({snapshot.budget_used:3.0%})",
        f"{count(metrics.get('steps_per_second')):>5} steps/s",
        "  ".join(map(" ".join, record_rows(metrics)))
        or f"training return {figure(metrics.get('training_return')):>6}",
        f"stock score {score_text(best.mean if best else None, snapshot.env)}",
    ]
    return "  ".join(
        [*parts, "paused" if snapshot.state == "paused" else snapshot.activity]
    ).rstrip()


def validation_line(validation: Validation) -> str:
    if validation.worst_error is None:
        return "failed" if validation.state == "failed" else "not run"
    checks = f"{validation.checks} check{'s' * (validation.checks != 1)} against torch"
    return f"{validation.state}: {checks}, worst error {validation.worst_error:.1e}"


def maker_of(env: str) -> str:
    return "PettingZoo" if env in GAMES else "Gymnasium"


def score_text(score: float | None, env: str) -> str:
    return figure(score, ".2f" if env in GAMES else ".1f")


def unsolved(snapshot: Snapshot) -> str:
    has_no_bar = snapshot.platform and snapshot.solved_score is None
    return "no bar is set" if has_no_bar else "no"


def result_rows(snapshot: Snapshot) -> list[tuple[str, str]]:
    """The outcome of a run that has ended."""
    best, solved = snapshot.best, snapshot.solved
    rows = [("Stock score", "none yet: `walker-tui eval` gives one")]
    if best:
        episodes = f"{best.episodes} episodes of {maker_of(snapshot.env)}'s {snapshot.env}"
        episodes += " with the laser" * snapshot.has_laser
        rows = [
            (
                "Stock score",
                f"{score_text(best.mean, snapshot.env)} ± {best.std:.1f} over {episodes}",
            )
        ]
        if best.device_mean is not None:
            rows.append(
                ("Our physics", f"{score_text(best.device_mean, snapshot.env)} for the same policy")
            )
    when = solved and f"after {solved.seconds:.1f} s and {count(solved.steps)} steps"
    rate = count(snapshot.steps / snapshot.train_seconds if snapshot.train_seconds else None)
    work = f"{count(snapshot.steps)} steps in {snapshot.train_seconds:.1f} s ({rate} steps/s)"
    return [
        *rows,
        *(record_rows(snapshot.metrics) or [("Solved", when or unsolved(snapshot))]),
        ("Trained", work),
        ("Validation", validation_line(snapshot.validation)),
        ("Saved in", str(snapshot.run_dir)),
    ]


def age(seconds: float) -> str:
    for unit, suffix in ((86_400, "d"), (3600, "h"), (60, "min")):
        if seconds >= unit:
            return f"{seconds // unit:.0f} {suffix}"
    return f"{max(seconds, 0):.0f} s"


def run_row(run: Path) -> tuple[str, ...]:
    """Under RUN_COLUMNS."""
    name = str(run.relative_to(RUNS))
    try:
        snapshot = with_life_signs(read_snapshot(run))
    except InputError:
        return (name, MISSING, MISSING, MISSING, "unreadable", MISSING)
    score = score_text(snapshot.best.mean if snapshot.best else None, snapshot.env)
    idle = age(time.time() - snapshot.updated_at)
    return (name, snapshot.env, count(snapshot.steps), score, snapshot.state, idle)
