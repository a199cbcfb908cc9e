"""Writing files so that a reader, or a crash, never sees half of one."""

import json
import math
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from walker_tui.errors import InputError

READER_WAITS = (0.01, 0.02, 0.05, 0.1, 0.2)  # in seconds


@contextmanager
def replacing(path: Path, dir_fd: int | None = None) -> Iterator[Path]:
    """Gives a draft to write, which takes `path`'s place only if all goes well."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        yield draft
        replace = partial(os.replace, draft, path, src_dir_fd=dir_fd, dst_dir_fd=dir_fd)
        for seconds in READER_WAITS:
            with suppress(PermissionError):  # on Windows, while another program is reading it
                return replace()
            time.sleep(seconds)
        replace()
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=dir_fd)


def write_atomically(
    path: Path, content: bytes | IO[bytes], *, durable: bool = True, dir_fd: int | None = None
) -> None:
    opener = partial(os.open, mode=0o666, dir_fd=dir_fd)
    with replacing(path, dir_fd) as draft, open(draft, "wb", opener=opener) as file:
        shutil.copyfileobj(BytesIO(content) if isinstance(content, bytes) else content, file)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    if durable and os.name == "posix":  # the new name is safe only once its directory is synced
        directory = opener(path.parent, os.O_RDONLY)
        try:
            os.fsync(directory)
        finally:
            os.close(directory)


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a directory")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"{path}: {path.parent} is not a directory that you can write to")


def to_json(document: Any, indent: int | None = None) -> str:
    """Strict JSON, in which a number that is not finite is null."""
    return json.dumps(_finite(document), indent=indent, allow_nan=False)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
