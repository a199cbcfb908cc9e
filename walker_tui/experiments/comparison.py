"""Runs, grouped by what their envs, configs and changes share besides the seed."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import astuple, dataclass
from statistics import median
from string import ascii_uppercase
from typing import Any, Literal

import numpy as np

from walker_tui.experiments.curve import Curve
from walker_tui.experiments.statistics import bootstrap_interval, interquartile_mean
from walker_tui.experiments.stored_run import Run, Warn
from walker_tui.experiments.update_log import RETURN
from walker_tui.report.formats import readable, setting_text
from walker_tui.runs.snapshot import Change

Over = Literal["steps", "time"]
COLUMNS = {"steps": "steps", "time": "seconds"}  # of progress.csv, and of a stock score
CURVE_POINTS = 200


@dataclass(frozen=True)
class Group:
    name: str
    label: str
    settings: dict[str, Any]  # of the keys that differ between groups, as training began
    runs: list[Run]

    @property
    def changes(self) -> tuple[Change, ...]:
        return self.runs[0].changes

    @property
    def env_identity(self) -> str:
        return _identity(self.runs)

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

    def curve(self, over: Over, warn: Warn, metric: str = RETURN) -> Curve | None:
        """A run that ended early holds its last value. None, if nothing is logged."""
        column = COLUMNS[over]
        logs = [log for run in self.runs if (log := run.curve(column, metric, warn)).size]
        if not logs:
            return None
        start, end = max(when[0] for _, when, _ in logs), max(when[-1] for _, when, _ in logs)
        when = np.linspace(start, end, CURVE_POINTS)
        values = np.array([np.interp(when, *log[1:]) for log in logs]).T
        scores = (
            score
            for run in self.runs
            for score in run.scores
            if (score.measure or RETURN) == metric
        )
        tests = np.array([(getattr(score, column), score.mean) for score in scores]).reshape(-1, 2)
        middle, (low, high) = interquartile_mean(values), bootstrap_interval(values)
        changed_at = tuple(
            float(np.median([np.interp(change.steps, *log[:2]) for log in logs]))
            for change in self.changes
        )
        return Curve(self.name, when, middle, low, high, tests, changed_at)


def change_text(change: Change, among: Iterable[object] = ()) -> str:
    values = [change.before, change.now, *among]
    before, now = setting_text(change.before, values), setting_text(change.now, values)
    return f"{change.key} changed from {before} to {now} at step {change.steps:,}"


def grouped(runs: list[Run], warn: Warn) -> list[Group]:
    by_config: dict[str, list[Run]] = {}
    for run in runs:
        history = [run.config, *map(astuple, run.changes)]
        by_config.setdefault(json.dumps(history, sort_keys=True), []).append(run)
    keys = dict.fromkeys(key for run in runs for key in run.config)
    differing = [key for key in keys if any(_past(r, key) != _past(runs[0], key) for r in runs)]
    groups = []
    for number, alike in enumerate(part for each in by_config.values() for part in _by_env(each)):
        name = ascii_uppercase[number % 26] + str(number // 26 or "")
        settings = {key: alike[0].config.get(key) for key in differing}
        distinct = sorted(_without_copies(alike, warn), key=lambda run: run.seed)
        for seed, times in Counter(run.seed for run in distinct).items():
            if times > 1:
                warn(f"group {name} has {times} runs of seed {seed}, so its interval is too narrow")
        groups.append(Group(name, _label(alike, settings, runs), settings, distinct))
    return groups


def _by_env(runs: list[Run]) -> list[list[Run]]:
    """A run that did not record what its env was joins the others, if they agree on it."""
    identities = dict.fromkeys(run.env_identity for run in runs)
    if len(identities.keys() - {""}) < 2:
        return [runs]
    return [[run for run in runs if run.env_identity == each] for each in identities]


def _identity(alike: list[Run]) -> str:
    return next((run.env_identity for run in alike if run.env_identity), "")


def _without_copies(runs: list[Run], warn: Warn) -> list[Run]:
    """Of a run and its copies, the one that has trained furthest."""
    kept: dict[Hashable, Run] = {}
    for run in sorted(runs, key=lambda run: -run.steps):
        if (other := kept.setdefault(run.origin, run)) is not run:
            warn(f"{run.path} and {other.path} are copies of one run; only {other.path} counts")
    return list(kept.values())


def _label(alike: list[Run], settings: dict[str, Any], every: list[Run]) -> str:
    def values(key: str) -> list[Any]:
        later = (change.now for run in every for change in run.changes if change.key == key)
        return [*(run.config.get(key) for run in every), *later]

    env = alike[0].env
    words = (f"{key}={setting_text(value, values(key))}" for key, value in settings.items())
    parts = [", ".join(words) or env]
    if len({run.env_identity for run in every if run.env == env} - {""}) > 1:
        parts.append(f"the env was {_identity(alike) or 'not recorded'}")
    return "; ".join(parts + [change_text(each, values(each.key)) for each in alike[0].changes])


def _past(run: Run, key: str) -> list[Any]:
    return [run.config.get(key), *(change for change in run.changes if change.key == key)]


def scored_metric(groups: list[Group]) -> str:
    measures = {run.best.measure for group in groups for run in group.runs if run.best}
    return (measures.pop() if len(measures) == 1 else "") or RETURN


def logged_by(groups: list[Group]) -> list[str]:
    """The metrics of any of the runs. The first is the one that their scores measure."""
    logged = (name for group in groups for run in group.runs for name in run.metrics())
    return list(dict.fromkeys([scored_metric(groups), RETURN, *logged]))


def metric_title(metric: str) -> str:
    return "Training return" if metric == RETURN else readable(metric)


def solved_scores(groups: list[Group], metric: str = RETURN) -> list[float]:
    """The goals in a chart of this metric."""
    if metric != RETURN:
        return []
    scores = {run.solved_score for group in groups for run in group.runs}
    return sorted(score for score in scores if score is not None)
