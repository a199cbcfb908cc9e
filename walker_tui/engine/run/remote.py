"""A run that trains in another process, seen through its directory."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from walker_tui.engine.policy import Policy
from walker_tui.engine.saved_policy import read_policy
from walker_tui.envs.user_code import NO_CODE, UserCode
from walker_tui.errors import InputError, WalkerError
from walker_tui.report.facts import staleness
from walker_tui.runs.commands import Command, post_command
from walker_tui.runs.directory import LAST, LIVE_STATS, SUMMARY
from walker_tui.runs.ended import snapshot_from_summary
from walker_tui.runs.live import read_snapshot, with_life_signs
from walker_tui.runs.snapshot import Snapshot

T = TypeVar("T")


class _Reread(Generic[T]):
    """A file's latest content that could be read."""

    def __init__(self, path: Path, read: Callable[[], T]) -> None:
        self._path, self._read = path, read
        self._version: tuple[int, ...] | None = None
        self.content: T | None = None

    def refresh(self) -> T:
        """After a failure, the next call tries again."""
        version = None
        with suppress(OSError):  # reading it will say why
            status = self._path.stat()
            version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if self.content is None or version is None or version != self._version:
            self.content, self._version = self._read(), version
        return self.content


class Reading(NamedTuple):
    snapshot: Snapshot | None  # the last that could be read
    problem: str  # why it may not be how the run stands now


class RemoteRun:
    """It keeps to the run that it first saw, unless it `follows_path` to whichever is there."""

    def __init__(
        self,
        path: Path,
        env: str | None = None,
        code: UserCode = NO_CODE,
        *,
        follows_path: bool = False,
    ) -> None:
        self.path, self._follows_path = path, follows_path
        self._stats = _Reread(path / LIVE_STATS, self._read_stats)
        self._summary = _Reread(path / SUMMARY, lambda: snapshot_from_summary(path))
        self._last = _Reread(path / LAST, lambda: self._read_policy(env, code))

    def _read_stats(self) -> Snapshot:
        known, found = self._stats.content, read_snapshot(self.path)
        if not self._follows_path and known and known.run_id not in ("", found.run_id):
            raise InputError(f"{self.path} now holds another run")
        return found

    def _check_is_the_same_run(self) -> None:
        if self._stats.content:
            self._stats.refresh()

    def _read_policy(self, env: str | None, code: UserCode) -> Policy:
        self._check_is_the_same_run()
        return read_policy(self.path / LAST, env, code)

    def read(self) -> Reading:
        problem = ""
        try:
            self._stats.refresh()
        except InputError as error:
            problem = str(error)
        stored = self._stats.content
        if stored is None:
            if (stored := self._summary.refresh()) is None:
                return Reading(None, problem)
            problem += f"; only what {SUMMARY} holds is shown"
        # The trainer named the directory from where it stood, and it may have been moved since.
        snapshot = with_life_signs(replace(stored, run_dir=str(self.path)))
        return Reading(snapshot, problem or staleness(snapshot))

    @property
    def snapshot(self) -> Snapshot:
        """A problem stands in it as the diagnosis, for as long as it holds."""
        snapshot, problem = self.read()
        if snapshot is None:
            raise InputError(problem)
        if not problem:
            return snapshot
        return replace(snapshot, diagnosis=problem, activity="" if snapshot.is_over else problem)

    @property
    def policy(self) -> Policy | None:
        with suppress(InputError):  # the last one plays on, as it does between any two saves
            self._last.refresh()
        return self._last.content

    def send(self, command: Command) -> None:
        self._check_is_the_same_run()
        try:
            post_command(self.path, command)
        except OSError as error:
            raise WalkerError(f"cannot steer {self.path}: {error.strerror}") from error
