"""A run as its directory tells of it. Its checkpoint is believed, and other files only add."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from walker_tui.arrays import Array
from walker_tui.config.request import checked, flattened, from_values, read_bytes
from walker_tui.config.yaml_text import parse_settings
from walker_tui.errors import InputError, WalkerError
from walker_tui.experiments.update_log import RETURN, logged_metrics, read_curve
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
from walker_tui.runs.snapshot import Change, Snapshot, StockScore, best_of, first_to_reach
from walker_tui.runs.trust import Saved, check_same_run, current_summary, read_summary, saved_in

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
    scores: tuple[StockScore, ...]
    solved_score: float | None
    run_id: str
    env_identity: str  # empty if it was not recorded

    @property
    def env(self) -> str:
        return str(self.config["env"])

    @property
    def origin(self) -> Hashable:
        """What it shares with its copies, however far they have trained since."""
        if self.run_id not in ("", f"{self.env} {self.seed}"):
            return self.run_id
        # The first release gave no ids, but no two runs time their first test alike.
        return self.seed, self.scores[0] if self.scores else self.path

    @property
    def best(self) -> StockScore | None:
        return best_of(self.scores)

    @property
    def solved(self) -> StockScore | None:
        return first_to_reach(self.solved_score, self.scores)

    def metrics(self) -> list[str]:
        """Those in progress.csv. `curve` says why, if it cannot be read."""
        try:
            return logged_metrics(self.path / UPDATE_LOG)
        except InputError:
            return []

    def curve(self, column: str, metric: str, warn: Warn) -> Array:
        """[steps, and progress.csv's `column` and `metric`; update]"""
        try:
            if metric != RETURN and (logged := self.metrics()) and metric not in logged:
                raise InputError(f"{self.path} did not log {metric}")
            return read_curve(self.path / UPDATE_LOG, column, metric, self.steps, warn)
        except InputError as error:
            if self.steps:
                warn(f"{error}; the run has no curve")
            return np.zeros((3, 0))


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

    saved, written = tried(_read_saved, LAST), tried(_read_config, CONFIG)
    if not saved:
        told = tried(read_summary, SUMMARY)
        spares = [tried(_read_saved, name) for name in (PREVIOUS, BEST) if (path / name).exists()]
        usable = filter(None, [(written, told[1]) if written and told else None, *spares])
        if not (saved := max(usable, key=lambda each: each[1].steps, default=None)):
            raise InputError(troubles[LAST])
        for _, spare in filter(None, spares):  # a summary does not say what the env was
            if spare.run_id == saved[1].run_id:
                saved[1].env_identity = saved[1].env_identity or spare.env_identity
    config, record = saved

    if written and (keys := [key for key in config if written.get(key) != config[key]]):
        troubles[CONFIG] = f"{path / CONFIG} has another {keys[0]} than the checkpoint"
    summary = tried(lambda file: current_summary(file, record), SUMMARY) or {}
    snapshot = tried(lambda file: _read_stats(file, record), LIVE_STATS)
    state = str(summary.get("state") or (snapshot.state if snapshot else "unknown"))
    scores = record.stock_scores
    # A kill can come between the saves of `best` and of `last`.
    if state != "finished" and (path / BEST).exists():
        of_best = tried(lambda file: _read_scores(file, record), BEST) or ()
        scores = tuple(dict.fromkeys(scores + of_best))

    for trouble in troubles.values():
        warn(f"{trouble}; the file is not used")
    if state not in ("finished", "stopped", "failed"):
        warn(f"{path} may not have ended: its figures are those saved at step {record.steps:,}")
    threshold = record.solved_score
    if "solved_score" not in record.model_fields_set:  # the first release kept it elsewhere
        threshold = snapshot.solved_score if snapshot else _threshold(config, warn)
    first, changes = _history(config, record)
    seed, names = first.pop("seed"), (record.run_id, record.env_identity)
    return Run(path, seed, state, record.steps, first, changes, scores, threshold, *names)


def _read_saved(path: Path) -> tuple[dict[str, Any], Saved]:
    checkpoint = read_checkpoint(path)
    return flattened(checkpoint.config), saved_in(checkpoint, path)


def _read_scores(path: Path, record: Saved) -> tuple[StockScore, ...]:
    _, other = _read_saved(path)
    if record.run_id:  # a summary of the first release has none, and may stand in for `last`
        check_same_run(path, other.run_id, record)
    return other.stock_scores


def _read_stats(path: Path, record: Saved) -> Snapshot:
    snapshot = read_snapshot(path.parent)
    check_same_run(path, snapshot.run_id, record)
    if snapshot.is_over and snapshot.steps < record.steps:
        raise InputError(f"{path} is of an earlier step than the checkpoint")
    return with_life_signs(snapshot)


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


def _history(config: dict[str, Any], record: Saved) -> tuple[dict[str, Any], tuple[Change, ...]]:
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
