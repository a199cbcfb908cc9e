"""Finished runs, grouped by what their configs share besides the seed."""

import csv
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from string import ascii_uppercase
from typing import Any, Literal

import numpy as np
import yaml

from walker_tui.config.request import flattened
from walker_tui.errors import InputError
from walker_tui.experiments.curve import Curve
from walker_tui.experiments.statistics import bootstrap_interval, interquartile_mean
from walker_tui.runs.directory import CONFIG, SUMMARY, UPDATE_LOG, with_newest_run
from walker_tui.runs.live import read_snapshot

Over = Literal["steps", "time"]
COLUMNS = {"steps": "steps", "time": "seconds"}  # of progress.csv, and of a stock score
CURVE_POINTS = 200
RESULT_KEYS = ("seed", "state", "steps", "best_score", "solved", "solved_seconds", "solved_steps")


@dataclass(frozen=True)
class Run:
    path: Path
    config: dict[str, Any]  # by dotted key, without the seed
    result: dict[str, Any]
    tests: list[dict[str, float]]
    solved_score: float | None

    def returns(self, over: Over) -> Any:
        """[when and training return, update]"""
        path = self.path / UPDATE_LOG
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                cells = [
                    (row[COLUMNS[over]], row["training_return"]) for row in csv.DictReader(file)
                ]
            return np.array([pair for pair in cells if all(pair)], float).reshape(-1, 2).T
        except FileNotFoundError:
            if self.result["steps"]:
                raise InputError(f"{path} is missing") from None
            return np.zeros((2, 0))
        except (ValueError, KeyError, csv.Error) as error:
            raise InputError(f"{path}: damaged, or not written by walker-tui") from error


def read_run(path: Path) -> Run:
    try:
        summary = json.loads((path / SUMMARY).read_bytes())
        config = flattened(yaml.safe_load((path / CONFIG).read_bytes()))
        result, tests = {key: summary[key] for key in RESULT_KEYS}, summary["stock_scores"]
        del config["seed"]
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError, yaml.YAMLError) as error:
        raise InputError(f"{path}: its {SUMMARY} or {CONFIG} is damaged") from error
    return Run(path, config, result, tests, read_snapshot(path).solved_score)


def find_runs(paths: Iterable[Path]) -> list[Run]:
    """A path is a run, or a folder with runs anywhere below it."""
    found: dict[Path, Path] = {}
    for path in paths:
        runs = sorted(file.parent for file in path.rglob(SUMMARY))
        if not runs:
            problem = "holds no run that has ended" if path.is_dir() else "no such directory"
            raise InputError(with_newest_run(f"{path}: {problem}"))
        found |= {run.resolve(): run for run in runs}
    return [*map(read_run, found.values())]


@dataclass(frozen=True)
class Group:
    name: str
    settings: dict[str, Any]  # of the keys that differ between groups
    runs: list[Run]

    @property
    def label(self) -> str:
        words = (f"{key}={as_text(value)}" for key, value in self.settings.items())
        return ", ".join(words) or str(self.runs[0].config["env"])

    def figures(self) -> dict[str, Any]:
        results = [run.result for run in self.runs]
        scores = [each["best_score"] for each in results if each["best_score"] is not None]
        solved = [each for each in results if each["solved"]]
        return {
            "scored": len(scores),
            "iqm": float(interquartile_mean(scores)) if scores else None,
            "interval": [*map(float, bootstrap_interval(scores))] if len(scores) > 1 else None,
            "share_solved": len(solved) / len(results),
            **{
                f"median_{key}": median(each[key] for each in solved) if solved else None
                for key in ("solved_seconds", "solved_steps")
            },
        }

    def curve(self, over: Over) -> Curve | None:
        """A run that ended early holds its last value. None, if no episode has ended."""
        logs = [log for run in self.runs if (log := run.returns(over)).size]
        if not logs:
            return None
        start, end = max(when[0] for when, _ in logs), max(when[-1] for when, _ in logs)
        when = np.linspace(start, end, CURVE_POINTS)
        returns = np.array([np.interp(when, *log) for log in logs]).T
        tests = [(test[COLUMNS[over]], test["mean"]) for run in self.runs for test in run.tests]
        middle, (low, high) = interquartile_mean(returns), bootstrap_interval(returns)
        return Curve(self.name, when, middle, low, high, np.array(tests).reshape(-1, 2))


def as_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def grouped(runs: list[Run]) -> list[Group]:
    by_config: dict[str, list[Run]] = {}
    for run in runs:
        by_config.setdefault(json.dumps(run.config, sort_keys=True), []).append(run)
    keys = dict.fromkeys(key for run in runs for key in run.config)
    differing = [
        key for key in keys if any(r.config.get(key) != runs[0].config.get(key) for r in runs)
    ]
    return [
        Group(
            ascii_uppercase[number % 26] + str(number // 26 or ""),
            {key: alike[0].config.get(key) for key in differing},
            sorted(alike, key=lambda run: run.result["seed"]),
        )
        for number, alike in enumerate(by_config.values())
    ]


def solved_scores(groups: list[Group]) -> list[float]:
    scores = {run.solved_score for group in groups for run in group.runs}
    return sorted(score for score in scores if score is not None)
