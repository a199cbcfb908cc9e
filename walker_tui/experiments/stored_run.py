"""A run as its directory tells of it. Its checkpoint is believed, and other files only add."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel

from walker_tui.arrays import Array
from walker_tui.config.request import checked, flattened, from_values, read_bytes
from walker_tui.config.yaml_text import parse_settings
from walker_tui.errors import InputError, WalkerError
from walker_tui.experiments.update_log import read_returns
from walker_tui.host.making import describe
from walker_tui.host.output import stdout_to_stderr
from walker_tui.runs.checkpoint import read_checkpoint
from walker_tui.runs.directory import (
    BEST,
    CONFIG,
    LAST,
    LIVE_STATS,
    PREVIOUS,
    SUMMARY,
    UPDATE_LOG,
    with_newest_run,
)
from walker_tui.runs.live import read_snapshot, with_life_signs
from walker_tui.runs.snapshot import Change, StockScore

T = TypeVar("T")
Warn = Callable[[str], None]
BACKEND = "backend"  # the key of a fallback, which is no config key


@dataclass(frozen=True)
class Run:
    path: Path
    seed: int
    state: str
    steps: int
    config: dict[str, Any]  # as its training began, by dotted key, and without the seed
    changes: tuple[Change, ...]  # made since
    scores: list[StockScore]
    solved_score: float | None

    @property
    def env(self) -> str:
        return str(self.config["env"])

    @property
    def best(self) -> StockScore | None:
        return max(self.scores, key=lambda score: score.mean, default=None)

    @property
    def solved(self) -> StockScore | None:
        threshold = math.inf if self.solved_score is None else self.solved_score
        return next((score for score in self.scores if score.mean >= threshold), None)

    def returns(self, column: str, warn: Warn) -> Array:
        """[steps, progress.csv's `column` and training return; update]"""
        try:
            return read_returns(self.path / UPDATE_LOG, column, self.steps, warn)
        except InputError as error:
            if self.steps:
                warn(f"{error}; the run has no curve")
            return np.zeros((3, 0))


class _Record(BaseModel):
    """What a checkpoint and a summary both hold."""

    steps: int
    stock_scores: list[StockScore]
    changes: list[Change] = []
    state: str = ""
    run_id: str = ""
    solved_score: float | None = None


def find_runs(paths: Iterable[Path], warn: Warn) -> list[Run]:
    """A path is a run, or a folder with runs anywhere below it."""
    found: dict[Path, Path] = {}
    for path in paths:
        marks = (file for name in (LAST, PREVIOUS, SUMMARY) for file in path.rglob(name))
        if not (below := sorted({file.parent for file in marks})):
            problem = "holds no run" if path.is_dir() else "no such directory"
            raise InputError(with_newest_run(f"{path}: {problem}"))
        found |= {run.resolve(): run for run in below}
    runs, refusals = [], []
    for path in found.values():
        try:
            runs.append(read_run(path, warn))
        except InputError as error:
            refusals.append(error)
    if not runs:
        raise refusals[0]
    for refusal in refusals:
        warn(f"{refusal}; the run is left out")
    return runs


def read_run(path: Path, warn: Warn) -> Run:
    troubles: dict[str, str] = {}  # by file

    def tried(read: Callable[[Path], T], name: str) -> T | None:
        try:
            return read(path / name)
        except InputError as error:
            troubles[name] = str(error)
            return None

    saved = tried(_read_saved, LAST)
    summary, written = tried(_read_summary, SUMMARY), tried(_read_config, CONFIG)
    snapshot = tried(lambda file: with_life_signs(read_snapshot(file.parent)), LIVE_STATS)
    if not saved:
        spares = [tried(_read_saved, name) for name in (PREVIOUS, BEST) if (path / name).exists()]
        usable = filter(None, [(written, summary) if written and summary else None, *spares])
        if not (saved := max(usable, key=lambda each: each[1].steps, default=None)):
            raise InputError(troubles[LAST])
    config, record = saved

    if written and (keys := [key for key in config if written.get(key) != config[key]]):
        troubles[CONFIG] = f"{path / CONFIG} has another {keys[0]} than the checkpoint"
    if snapshot and snapshot.is_over and snapshot.state != "dead" and snapshot.steps < record.steps:
        troubles[LIVE_STATS] = f"{path / LIVE_STATS} is of an earlier step than the checkpoint"
    state: str = "unknown" if LIVE_STATS in troubles or not snapshot else snapshot.state
    if summary and summary.run_id and summary.run_id != record.run_id:
        troubles[SUMMARY] = f"{path / SUMMARY} is of another run"
    elif summary and summary.steps == record.steps:
        state = summary.state
    elif summary:
        troubles[SUMMARY] = f"{path / SUMMARY} is of step {summary.steps:,}, not {record.steps:,}"
    scores = record.stock_scores
    # A kill can come between the saves of `best` and of `last`.
    best = tried(_read_saved, BEST) if state != "finished" and (path / BEST).exists() else None
    if best and best[1].run_id in ("", record.run_id):
        scores = list(dict.fromkeys(scores + best[1].stock_scores))

    for trouble in troubles.values():
        warn(f"{trouble}; the file is not used")
    if state not in ("finished", "stopped", "failed"):
        warn(f"{path} may not have ended: its figures are those saved at step {record.steps:,}")
    threshold = record.solved_score
    if "solved_score" not in record.model_fields_set:  # the first release kept it elsewhere
        threshold = snapshot.solved_score if snapshot else _threshold(config, warn)
    first, changes = _history(config, record)
    return Run(path, first.pop("seed"), state, record.steps, first, changes, scores, threshold)


def _read_saved(path: Path) -> tuple[dict[str, Any], _Record]:
    checkpoint = read_checkpoint(path)
    record = _Record.model_validate(checkpoint.progress | checkpoint.progress["counts"])
    return flattened(checkpoint.config), record


def _read_summary(path: Path) -> _Record:
    try:
        return _Record.model_validate(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged, or not written by walker-tui") from error


def _read_config(path: Path) -> dict[str, Any]:
    settings = parse_settings(read_bytes(path), str(path))
    if not {"env", "seed"} <= settings.keys():
        raise InputError(f"{path}: cut short, or not written by walker-tui")
    values = flattened(checked(settings).model_dump(mode="json"))
    named = {key.partition(".")[0] for key in settings}
    return {key: value for key, value in values.items() if key.partition(".")[0] in named}


def _threshold(config: dict[str, Any], warn: Warn) -> float | None:
    try:
        with stdout_to_stderr():
            return describe(checked(from_values(config, "the checkpoint")).recipe()).solved_score
    except WalkerError:
        warn(f"without {LIVE_STATS}, the score that solves {config['env']} is not known")
        return None


def _history(config: dict[str, Any], record: _Record) -> tuple[dict[str, Any], tuple[Change, ...]]:
    """The config of the first step, and the changes under which some steps were trained."""
    net: dict[tuple[int, str], Change] = {}
    for change in record.changes:
        earlier = net.get((change.steps, change.key), change)
        net[change.steps, change.key] = replace(change, before=earlier.before)
    first = dict(config)
    for change in reversed(net.values()):
        if change.steps and change.key != BACKEND:
            first[change.key] = change.before
    felt = (each for each in net.values() if 0 < each.steps < record.steps)
    return first, tuple(each for each in felt if each.before != each.now)
