"""A directory that stays the same one, whatever becomes of its name."""

import os
import sys
import weakref
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from walker_tui.runs.files import write_atomically


class Folder:
    """Windows has no handles for this, but it refuses to rename a folder that holds a lock."""

    def __init__(self, path: Path) -> None:
        self._known_as, self._base, self._handle = path, path.absolute(), None
        if os.name == "posix":
            self._base, self._handle = Path(), os.open(path, os.O_RDONLY | os.O_DIRECTORY)
            weakref.finalize(self, os.close, self._handle)

    @property
    def path(self) -> Path:
        """Where it is now, or where it was last seen if it has been deleted."""
        if self._handle is not None and not self.is_at(self._known_as):
            with suppress(OSError):  # a system that cannot say: the writes still arrive
                found = _path_of(self._handle)
                self._known_as = found if self.is_at(found) else self._known_as
        return self._known_as

    def is_at(self, path: Path) -> bool:
        try:
            return os.path.samestat(self.stat("."), path.stat())
        except (FileNotFoundError, NotADirectoryError):
            return False

    def stat(self, name: str) -> os.stat_result:
        return os.stat(self._base / name, dir_fd=self._handle)

    def open(self, name: str, mode: str) -> IO[bytes]:
        return open(
            self._base / name, mode, opener=partial(os.open, mode=0o666, dir_fd=self._handle)
        )

    def read(self, name: str) -> bytes:
        """Empty if there is no such file."""
        try:
            with self.open(name, "rb") as file:
                return file.read()
        except FileNotFoundError:
            return b""

    def make_room_for(self, name: str) -> None:
        """A name may lie one folder down."""
        if "/" in name:
            with suppress(FileExistsError):
                os.mkdir(self._base / name.partition("/")[0], dir_fd=self._handle)

    def write(self, name: str, content: bytes | IO[bytes], *, durable: bool = True) -> None:
        self.make_room_for(name)
        write_atomically(self._base / name, content, durable=durable, dir_fd=self._handle)

    def append(self, name: str, content: bytes | bytearray) -> None:
        """If it fails, none of the content stays, so it can be tried again."""
        with self.open(name, "ab") as file:
            before = file.tell()
            try:
                written = 0
                while written < len(content):
                    written += os.write(file.fileno(), content[written:])
            except OSError:
                file.truncate(before)
                raise

    def names(self, inside: str = ".") -> list[str]:
        if self._handle is None:
            return sorted(path.name for path in (self._base / inside).iterdir())
        handle = os.open(inside, os.O_RDONLY | os.O_DIRECTORY, dir_fd=self._handle)
        try:
            return sorted(os.listdir(handle))  # noqa: PTH208
        finally:
            os.close(handle)

    def rename(self, name: str, new_name: str) -> None:
        old, new, handle = self._base / name, self._base / new_name, self._handle
        os.rename(old, new, src_dir_fd=handle, dst_dir_fd=handle)

    def remove(self, name: str) -> None:
        os.unlink(self._base / name, dir_fd=self._handle)


def _path_of(handle: int) -> Path:
    if sys.platform == "darwin":
        import fcntl

        return Path(os.fsdecode(fcntl.fcntl(handle, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0")))
    return Path(f"/proc/self/fd/{handle}").readlink()
