"""Where a run lives, and finding the checkpoint that a user means."""

import logging
from datetime import datetime
from itertools import count
from pathlib import Path

from walker_tui.errors import InputError, as_typed
from walker_tui.runs.history import HISTORY, history_files

log = logging.getLogger(__name__)

RUNS = Path("runs")
BEST = "best.safetensors"
LAST = "last.safetensors"
PREVIOUS = "previous.safetensors"
LOCK = ".lock"
CONFIG = "config.yaml"
SUMMARY = "summary.json"
LIVE_STATS = "live_stats.json"
TEXT_LOG = "train.log"
EPISODE_LOG = "training_log.csv"
UPDATE_LOG = "progress.csv"
CHECKPOINTS = (BEST, LAST, PREVIOUS)
RUN_FILES = (*CHECKPOINTS, CONFIG, SUMMARY, LIVE_STATS, TEXT_LOG, EPISODE_LOG, UPDATE_LOG)


def check_vacant(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, not a directory for a run")
    if taken := [name for name in RUN_FILES if (path / name).exists()]:
        problem = f"{path} already holds a run's {taken[0]}: choose another directory"
        resume = f", or go on with: walker-tui train --resume {as_typed(path.as_posix())}"
        raise InputError(problem + resume if taken[0] in CHECKPOINTS else problem)
    if history_files(path):
        raise InputError(f"{path} already holds a run's {HISTORY}: choose another directory")


def all_runs() -> list[Path]:
    """Those under ./runs, newest first."""
    files = [*RUNS.glob(f"*/{LAST}"), *RUNS.glob(f"*/*/{LAST}")]
    return [file.parent for file in sorted(files, key=lambda file: -file.stat().st_mtime_ns)]


def newest_run() -> Path:
    if runs := all_runs():
        return runs[0]
    raise InputError(f"there is no run in ./{RUNS}: name one, or make one with `walker-tui train`")


def with_newest_run(problem: str) -> str:
    runs = all_runs()
    return f"{problem}; the newest run is {runs[0]}" if runs else problem


def find_checkpoint(path: Path | None) -> Path:
    """A directory means its best checkpoint, and no path means the newest run."""
    path = path or newest_run()
    if path.is_file():
        return path
    if (path / BEST).is_file():
        return path / BEST
    if (path / LAST).is_file():
        log.warning("%s has no stock score, so its last checkpoint stands in", path)
        return path / LAST
    problem = "holds no checkpoint" if path.is_dir() else "no such file or run"
    raise InputError(with_newest_run(f"{path}: {problem}"))


def dated_directory() -> Path:
    RUNS.mkdir(exist_ok=True)
    stamp = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    attempts = count(2)
    path = RUNS / stamp
    while True:
        try:
            path.mkdir()
        except FileExistsError:
            path = RUNS / f"{stamp}_{next(attempts)}"
        else:
            return path
