"""Where a run lives, and finding the checkpoint that a user means."""

import logging
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from walker_tui.errors import InputError
from walker_tui.runs.files import append_whole, write_atomically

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
RUN_FILES = (BEST, LAST, CONFIG, SUMMARY, LIVE_STATS, TEXT_LOG, EPISODE_LOG, UPDATE_LOG)


def check_vacant(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, not a directory for a run")
    if taken := [name for name in RUN_FILES if (path / name).exists()]:
        raise InputError(f"{path} already holds a run's {taken[0]}: --resume it, or choose another")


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


class RunDirectory:
    """A directory that this process alone may write to.

    What is put or appended waits until `flush`, and if that fails, until the next one.
    """

    def __init__(self, path: Path | None) -> None:
        self._files: dict[str, bytes] = {}
        self._appendices: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._last_written: bytes | None = None
        try:
            self.path = path or dated_directory()
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock = FileLock(self.path / LOCK, thread_local=False)
            self._lock.acquire(blocking=False)
        except Timeout as error:
            raise InputError(f"{path} is in use by another trainer") from error
        except OSError as error:
            raise InputError(f"cannot make a run in {path or RUNS}: {error.strerror}") from error

    def put(self, name: str, content: bytes) -> None:
        self._files[name] = content

    def put_config(self, config: dict[str, Any]) -> None:
        self.put(
            CONFIG, yaml.safe_dump(config, sort_keys=False, encoding="utf-8", allow_unicode=True)
        )

    def append(self, name: str, content: bytes) -> None:
        self._appendices[name] += content

    def keep_lines(self, name: str, is_kept: Callable[[bytes], bool]) -> list[bytes]:
        """Cuts a file at its first line that is unfinished or not kept, and returns the rest."""
        with (self.path / name).open("a+b") as file:
            file.seek(0)
            written = file.read()
            lines = (written + self._appendices.pop(name, b"")).splitlines(keepends=True)
            kept = list(takewhile(lambda line: line.endswith(b"\n") and is_kept(line), lines))
            content = b"".join(kept)
            file.truncate(min(len(content), len(written)))
        self.append(name, content[len(written) :])
        return kept

    def flush(self) -> None:
        """Logs go first, so that they reach at least as far as any checkpoint."""
        for name in list(self._appendices):
            append_whole(self.path / name, self._appendices[name])
            del self._appendices[name]
        for name, content in list(self._files.items()):
            if name == LAST and self._last_written:
                write_atomically(self.path / PREVIOUS, self._last_written)
            write_atomically(self.path / name, content, durable=name != LIVE_STATS)
            self._last_written = content if name == LAST else self._last_written
            del self._files[name]

    def close(self) -> None:
        self._lock.release()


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
