"""A snapshot in words, the same in the app and in headless output."""

import time
from pathlib import Path

from walker_tui.errors import InputError
from walker_tui.plugins import all_algorithms, all_plugins, task_for
from walker_tui.plugins.algorithm import Tunable
from walker_tui.plugins.base import ChartSpec, SharesChartSpec
from walker_tui.plugins.task import Rows
from walker_tui.report.formats import (
    MISSING,
    age,
    count,
    counted,
    duration,
    score_text,
    score_with_spread,
)
from walker_tui.runs.directory import RUNS
from walker_tui.runs.live import read_snapshot, with_life_signs
from walker_tui.runs.snapshot import Snapshot, Validation

RUN_COLUMNS = ("Run", "Env", "Steps", "Stock score", "State", "Age")


def plugin_charts() -> list[ChartSpec | SharesChartSpec]:
    """The tasks' and then the algorithms'. Of two for the same metric, the first is kept."""
    charts: dict[str, ChartSpec | SharesChartSpec] = {}
    for plugin in all_plugins():
        for chart in plugin.charts:
            metric = chart.metric if isinstance(chart, ChartSpec) else next(iter(chart.labels))
            charts.setdefault(metric, chart)
    return list(charts.values())


def all_tunables() -> dict[str, Tunable]:
    """Every algorithm's, by config key. `Snapshot.tunables` says which of them a run has."""
    algorithms = all_algorithms().values()
    return {tunable.key: tunable for algorithm in algorithms for tunable in algorithm.tunables}


def record_rows(snapshot: Snapshot) -> Rows:
    return task_for(snapshot.env).record_rows(snapshot.metrics)


def progress_line(snapshot: Snapshot) -> str:
    metrics, best = snapshot.metrics, snapshot.best
    record = "  ".join(f"{label} {text}" for label, text in record_rows(snapshot))
    parts = [
        f"{duration(snapshot.seconds):>5}",
        f"{count(snapshot.steps):>5} steps ({snapshot.budget_used:3.0%})",
        f"{count(metrics.get('steps_per_second')):>5} steps/s",
        record or f"training return {score_text(metrics.get('training_return'), snapshot.env):>6}",
        f"stock score {score_text(best.mean if best else None, snapshot.env)}",
        "paused" if snapshot.state == "paused" else snapshot.activity,
    ]
    return "  ".join(parts).rstrip()


def validation_line(validation: Validation) -> str:
    if validation.worst_error is None:
        return "failed" if validation.state == "failed" else "not run"
    checks = f"{counted(validation.checks, 'check')} against torch"
    return f"{validation.state}: {checks}, worst error {validation.worst_error:.1e}"


def unsolved(snapshot: Snapshot) -> str:
    has_no_threshold = snapshot.platform and snapshot.solved_score is None
    return "no threshold" if has_no_threshold else "no"


def _score_rows(snapshot: Snapshot) -> Rows:
    best, env, task = snapshot.best, snapshot.env, task_for(snapshot.env)
    if best is None:
        return [("Stock score", "none yet: `walker-tui eval` gives one")]
    score = score_with_spread(best.mean, best.std, env, snapshot.solved_score)
    stock_env = f"{task.library}'s {task.title(env, snapshot.task_flags)}"
    rows = [("Stock score", f"{score} over {best.episodes} episodes of {stock_env}")]
    if best.device_mean is not None:
        rows.append(("Device score", f"{score_text(best.device_mean, env)} for the same policy"))
    return rows


def result_rows(snapshot: Snapshot) -> Rows:
    """The outcome of a run that has ended."""
    solved, steps, seconds = snapshot.solved, snapshot.steps, snapshot.train_seconds
    when = solved and f"after {solved.seconds:.1f} s and {count(solved.steps)} steps"
    rate = count(steps / seconds if seconds else None)
    return [
        *_score_rows(snapshot),
        *(record_rows(snapshot) or [("Solved", when or unsolved(snapshot))]),
        ("Trained", f"{count(steps)} steps in {seconds:.1f} s ({rate} steps/s)"),
        ("Validation", validation_line(snapshot.validation)),
        ("Saved in", str(snapshot.run_dir)),
    ]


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
