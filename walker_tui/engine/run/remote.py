"""A run that trains in another process, seen through its directory."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Generic, TypeVar

from walker_tui.engine.policy import Policy, read_policy
from walker_tui.errors import WalkerError
from walker_tui.runs.commands import Command, post_command
from walker_tui.runs.directory import LAST, LIVE_STATS
from walker_tui.runs.live import read_snapshot, with_life_signs
from walker_tui.runs.snapshot import Snapshot

T = TypeVar("T")


class _Reread(Generic[T]):
    """A file's latest content. If the file goes, what it last held stays."""

    def __init__(self, path: Path, read: Callable[[], T]) -> None:
        self._path, self._read = path, read
        self._version, self._content = self._stat(), read()

    def _stat(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_mtime_ns

    def get(self) -> T:
        version = self._stat()
        if version not in (None, self._version):
            self._version, self._content = version, self._read()
        return self._content


class RemoteRun:
    def __init__(self, path: Path, env: str | None = None) -> None:
        self.path, self._env = path, env
        self._snapshot = _Reread(path / LIVE_STATS, lambda: read_snapshot(path))
        self._policy: _Reread[Policy] | None = None

    @property
    def snapshot(self) -> Snapshot:
        # The trainer named the directory from where it stood, and it may have been moved since.
        return replace(with_life_signs(self._snapshot.get()), run_dir=str(self.path))

    @property
    def policy(self) -> Policy:
        last = self.path / LAST
        self._policy = self._policy or _Reread(last, lambda: read_policy(last, self._env))
        return self._policy.get()

    def send(self, command: Command) -> None:
        try:
            post_command(self.path, command)
        except OSError as error:
            raise WalkerError(f"cannot steer {self.path}: {error.strerror}") from error
