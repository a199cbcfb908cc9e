"""A run's directory, as its one trainer writes to it."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from walker_tui.errors import InputError
from walker_tui.runs.directory import (
    BEST,
    CHECKPOINTS,
    LAST,
    LIVE_STATS,
    LOCK,
    PREVIOUS,
    RUNS,
    dated_directory,
)
from walker_tui.runs.folder import Folder
from walker_tui.runs.history import history_files


class RunDirectory:
    """A directory that this process alone may write to.

    What is put or appended waits until `flush`, and if that fails, until the next one.
    """

    def __init__(self, place: Folder | Path | None) -> None:
        self._files: dict[str, bytes] = {}
        self._appendices: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._unwanted: set[str] = set()
        self._wrote_last = False  # one that was here before may be damaged, so it is not kept
        self._writing: Future[dict[str, bytes]] | None = None
        self._held: dict[str, IO[bytes]] = {}
        path = place.path if isinstance(place, Folder) else place
        try:
            if not isinstance(place, Folder):
                path = place or dated_directory()
                path.mkdir(parents=True, exist_ok=True)
                place = Folder(path)
            self.folder = place
            if not place.is_at(place.path):
                raise InputError(f"{path} was deleted while the run was starting")
            self._lock = FileLock(self.path / LOCK, thread_local=False)
            self._lock.acquire(blocking=False)
            for name in place.names():
                self._hold(name)
            for file in history_files(self.path):
                self._hold(file.relative_to(self.path).as_posix())
        except Timeout as error:
            raise InputError(f"{path} is in use by another trainer") from error
        except OSError as error:
            raise InputError(f"cannot make a run in {path or RUNS}: {error.strerror}") from error

    @property
    def path(self) -> Path:
        return self.folder.path

    @property
    def unwritten(self) -> set[str]:
        return {*self._files, *self._appendices}

    def put(self, name: str, content: bytes) -> None:
        if name in (BEST, LAST):
            self._finish_writing()
        self._files[name] = content
        self._unwanted.discard(name)

    def write_meanwhile(self, checkpoints: Mapping[str, Callable[[], bytes]]) -> None:
        """Encodes and writes them in order, in another thread. The logs must have been flushed."""
        self._finish_writing()
        if not self._files.keys().isdisjoint([BEST, LAST]):  # earlier ones could not be written
            self._files |= {name: encode() for name, encode in checkpoints.items()}
            return
        thread = ThreadPoolExecutor(1, "saving")
        self._writing = thread.submit(self._write_checkpoints, dict(checkpoints))
        thread.shutdown(wait=False)

    def _write_checkpoints(self, waiting: dict[str, Callable[[], bytes]]) -> dict[str, bytes]:
        """Returns those that it could not write. `flush` tries them again, and reports why."""
        wrote_last = self._wrote_last
        try:
            for name in list(waiting):
                if name == LAST:
                    self._keep_previous()
                self.folder.write(name, waiting[name]())
                del waiting[name]
                wrote_last |= name == LAST
        except OSError:
            return {name: encode() for name, encode in waiting.items()}
        finally:
            self._wrote_last = wrote_last
        return {}

    def _finish_writing(self) -> None:
        if writing := self._writing:
            self._writing = None
            self._files |= writing.result()
            for name in CHECKPOINTS:
                self._hold(name)

    def remove(self, name: str) -> None:
        self._files.pop(name, None)
        self._unwanted.add(name)
        if held := self._held.pop(name, None):
            held.close()

    def append(self, name: str, content: bytes) -> None:
        self._appendices[name] += content

    def read_log(self, name: str) -> bytes:
        """With what is still waiting to be appended."""
        return self.folder.read(name) + self._appendices.get(name, b"")

    def cut_log(self, name: str, length: int) -> None:
        with self.folder.open(name, "ab") as file:
            written = file.tell()
            file.truncate(min(length, written))
        del self._appendices[name][max(0, length - written) :]

    def replace_log(self, name: str, content: bytes) -> None:
        """At once, and with it whatever was waiting to be appended."""
        self.folder.write(name, content)
        self._appendices.pop(name, None)
        self._hold(name)

    def set_aside(self, name: str) -> str:
        """Keeps a file that cannot be used, under the name that is returned."""
        if appendix := self._appendices.pop(name, None):
            self.folder.append(name, appendix)
        taken = self.folder.names()
        spare = next(each for n in count(1) if (each := f"{name}.old-{n}") not in taken)
        self.folder.rename(name, spare)
        if name in self._held:
            self._held[spare] = self._held.pop(name)
        return spare

    def flush(self) -> None:
        """Raises the first error, once it has tried every file."""
        if self._writing and self._writing.done():
            self._finish_writing()
        # Logs go first, and `best` before the `last` that tells of it.
        writes: list[Callable[[], None]] = [partial(self._append, n) for n in self._appendices]
        writes += [self._keep_previous] if LAST in self._files else []
        writes += [partial(self._write, n) for n in sorted(self._files, key=lambda n: n != BEST)]
        writes += [partial(self._remove, name) for name in self._unwanted]
        errors = []
        for write in writes:
            try:
                write()
            except OSError as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def _append(self, name: str) -> None:
        if self._appendices[name]:
            self.folder.append(name, self._appendices[name])
        del self._appendices[name]
        if name not in self._held:
            self._hold(name)

    def _write(self, name: str) -> None:
        self.folder.write(name, self._files[name], durable=name != LIVE_STATS)
        del self._files[name]
        self._hold(name)
        if name == LAST:
            self._wrote_last = True
            self._hold(PREVIOUS)

    def _keep_previous(self) -> None:
        """It is copied from the disk, since a checkpoint may be too large to keep in memory."""
        if self._wrote_last:
            self._wrote_last = False
            with suppress(FileNotFoundError), self.folder.open(LAST, "rb") as replaced:
                self.folder.write(PREVIOUS, replaced)

    def _remove(self, name: str) -> None:
        with suppress(FileNotFoundError):  # it may never have been written
            self.folder.remove(name)
        self._unwanted.remove(name)

    def _hold(self, name: str) -> None:
        """An open file outlasts its folder. Windows cannot replace one, nor delete the folder."""
        file = self.path / name
        if os.name == "posix" and name != LOCK and file.is_file() and os.access(file, os.R_OK):
            if earlier := self._held.pop(name, None):
                earlier.close()
            self._held[name] = self.folder.open(name, "rb")

    def rescue(self) -> Path | None:
        """Copies the run, with all that is unwritten, to the first place that has room."""
        for place in rescue_places():
            copy = None
            try:
                place.mkdir(parents=True, exist_ok=True)
                copy = Path(tempfile.mkdtemp(prefix="walker-tui-rescued-", dir=place))
                self._copy_to(Folder(copy))
            except OSError:
                if copy:
                    shutil.rmtree(copy)
            else:
                return copy
        return None

    def _copy_to(self, copy: Folder) -> None:
        for name, held in self._held.items():
            if name not in self._files:
                held.seek(0)
                copy.make_room_for(name)
                with copy.open(name, "wb") as target:
                    shutil.copyfileobj(held, target)
        if self.folder.is_at(self.path):
            for file in self.path.iterdir():
                is_wanted = not (file.name in self._files | self._held or file.name.startswith("."))
                if file.is_file() and is_wanted:
                    shutil.copyfile(file, copy.path / file.name)
        for name, appendix in self._appendices.items():
            copy.append(name, appendix)
        for name, content in self._files.items():
            copy.write(name, content)

    def close(self) -> None:
        self._finish_writing()
        for held in self._held.values():
            held.close()
        self._lock.release()


def rescue_places() -> list[Path]:
    """Those that last longest come first. The last is in memory, where there is such a folder."""
    memory = [path for path in [Path("/dev/shm")] if path.is_dir()]
    return [user_data_path("walker-tui"), Path(tempfile.gettempdir()), *memory]
