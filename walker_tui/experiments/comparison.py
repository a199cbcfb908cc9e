"""Runs, grouped by what their configs and their changes share besides the seed."""

import json
from dataclasses import astuple, dataclass
from statistics import median
from string import ascii_uppercase
from typing import Any, Literal

import numpy as np

from walker_tui.experiments.curve import Curve
from walker_tui.experiments.statistics import bootstrap_interval, interquartile_mean
from walker_tui.experiments.stored_run import Run, Warn
from walker_tui.runs.snapshot import Change

Over = Literal["steps", "time"]
COLUMNS = {"steps": "steps", "time": "seconds"}  # of progress.csv, and of a stock score
CURVE_POINTS = 200


@dataclass(frozen=True)
class Group:
    name: str
    settings: dict[str, Any]  # of the keys that differ between groups, as training began
    runs: list[Run]

    @property
    def changes(self) -> tuple[Change, ...]:
        return self.runs[0].changes

    @property
    def label(self) -> str:
        words = (f"{key}={as_text(value)}" for key, value in self.settings.items())
        return "; ".join([", ".join(words) or self.runs[0].env, *map(change_text, self.changes)])

    def figures(self) -> dict[str, Any]:
        scores = [run.best.mean for run in self.runs if run.best]
        solved = [run.solved for run in self.runs if run.solved]
        return {
            "scored": len(scores),
            "iqm": float(interquartile_mean(scores)) if scores else None,
            "interval": [*map(float, bootstrap_interval(scores))] if len(scores) > 1 else None,
            "share_solved": len(solved) / len(self.runs),
            "median_solved_seconds": median(each.seconds for each in solved) if solved else None,
            "median_solved_steps": median(each.steps for each in solved) if solved else None,
        }

    def curve(self, over: Over, warn: Warn) -> Curve | None:
        """A run that ended early holds its last value. None, if no episode has ended."""
        column = COLUMNS[over]
        logs = [log for run in self.runs if (log := run.returns(column, warn)).size]
        if not logs:
            return None
        start, end = max(when[0] for _, when, _ in logs), max(when[-1] for _, when, _ in logs)
        when = np.linspace(start, end, CURVE_POINTS)
        returns = np.array([np.interp(when, *log[1:]) for log in logs]).T
        scores = (score for run in self.runs for score in run.scores)
        tests = np.array([(getattr(score, column), score.mean) for score in scores]).reshape(-1, 2)
        middle, (low, high) = interquartile_mean(returns), bootstrap_interval(returns)
        changed_at = tuple(
            float(np.median([np.interp(change.steps, *log[:2]) for log in logs]))
            for change in self.changes
        )
        return Curve(self.name, when, middle, low, high, tests, changed_at)


def as_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def change_text(change: Change) -> str:
    values = f"from {as_text(change.before)} to {as_text(change.now)}"
    return f"{change.key} changed {values} at step {change.steps:,}"


def grouped(runs: list[Run]) -> list[Group]:
    by_config: dict[str, list[Run]] = {}
    for run in runs:
        history = [run.config, *map(astuple, run.changes)]
        by_config.setdefault(json.dumps(history, sort_keys=True), []).append(run)
    keys = dict.fromkeys(key for run in runs for key in run.config)
    differing = [key for key in keys if any(_past(r, key) != _past(runs[0], key) for r in runs)]
    return [
        Group(
            ascii_uppercase[number % 26] + str(number // 26 or ""),
            {key: alike[0].config.get(key) for key in differing},
            sorted(alike, key=lambda run: run.seed),
        )
        for number, alike in enumerate(by_config.values())
    ]


def _past(run: Run, key: str) -> list[Any]:
    return [run.config.get(key), *(change for change in run.changes if change.key == key)]


def solved_scores(groups: list[Group]) -> list[float]:
    scores = {run.solved_score for group in groups for run in group.runs}
    return sorted(score for score in scores if score is not None)
