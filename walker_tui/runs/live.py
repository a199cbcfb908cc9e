"""Reading a run's state from outside the process that trains it."""

import json
import math
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import psutil
from pydantic import TypeAdapter

from walker_tui.errors import InputError
from walker_tui.runs.directory import LAST, LIVE_STATS, SUMMARY, newest_run, with_newest_run
from walker_tui.runs.snapshot import Snapshot

FRESH_SECONDS = 3.0  # a trainer in another container has no process here, but it keeps writing


@cache
def _snapshots() -> TypeAdapter[Snapshot]:
    return TypeAdapter(Snapshot)


def read_snapshot(run: Path) -> Snapshot:
    path = run / LIVE_STATS
    try:
        stats = json.loads(path.read_bytes(), parse_constant=lambda _: None)  # as NaN is written
        stats["metrics"] = {name: _number(value) for name, value in stats["metrics"].items()}
        stats["history"] = {name: [*map(_number, all)] for name, all in stats["history"].items()}
        if len({*map(len, stats["history"].values())}) > 1:
            raise ValueError("its history's columns differ in length")
        flags = {name: value for name, value in stats.items() if isinstance(value, bool)}
        return _snapshots().validate_python(stats | {"task_flags": flags})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: damaged, or not written by walker-tui") from error


def check_stats_path(path: Path) -> None:
    """A config may name where the stats are copied to, but not overwrite a file of another kind."""
    try:
        is_free = not path.exists() or {"steps"} <= json.loads(path.read_bytes()).keys()
    except (OSError, ValueError, AttributeError):
        is_free = False
    if not is_free or path.name == SUMMARY:
        raise InputError(f"dashboard.stats_path is {path}, which holds something other than stats")


def _number(value: float | None) -> float:
    return math.nan if value is None else value


def with_life_signs(snapshot: Snapshot) -> Snapshot:
    """The state is "dead" if the trainer went without a last word."""
    if snapshot.is_over or time.time() - snapshot.updated_at < FRESH_SECONDS:
        return snapshot
    try:
        trainer = psutil.Process(snapshot.pid)
        # A younger process has only inherited the number.
        alive = trainer.status() != "zombie" and trainer.create_time() < snapshot.updated_at + 1
    except (psutil.NoSuchProcess, ValueError, OverflowError):  # or no process could have the number
        alive = False
    except psutil.AccessDenied:
        alive = True
    return snapshot if alive else replace(snapshot, state="dead", activity="", seconds_left=None)


def find_run(path: Path | None) -> Path:
    """By default, the newest."""
    path = path or newest_run()
    if not any((path / name).is_file() for name in (LIVE_STATS, LAST)):
        raise InputError(with_newest_run(f"{path}: not a run directory"))
    return path
