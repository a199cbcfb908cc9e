"""What is kept in the user's cache folder. All of it can be made again, so none of it is needed.

An entry begins with its checksum. One that is damaged, or that another process is still writing,
counts as missing, so there is no lock to wait for.
"""

import hashlib
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

CHECKSUM_BYTES = hashlib.sha256().digest_size
LEAST_FREE_BYTES = 20_000_000


def cache_directory() -> Path:
    return platformdirs.user_cache_path("walker-tui")


def entry(folder: str, key: object) -> Path:
    return cache_directory() / folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.bin"


def load(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == checksum else None


def store(path: Path, content: bytes) -> None:
    with suppress(OSError):  # `cache_problem` tells the user
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(content).digest() + content)


def clear(folder: str) -> None:
    shutil.rmtree(cache_directory() / folder, ignore_errors=True)  # as in `store`


def stored_bytes() -> int:
    """Of our own compiled kernels, and not of those that a driver keeps."""
    try:
        return sum(file.stat().st_size for file in cache_directory().glob("kernels/*.bin"))
    except OSError:
        return 0


def cache_problem() -> str | None:
    """Why nothing new can be kept, if that is so."""
    folder = cache_directory()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(folder).free >= LEAST_FREE_BYTES:
            tempfile.TemporaryFile(dir=folder).close()
            return None
        cause = "its disk is full"
    except OSError as error:
        cause = str(error.strerror).lower()
    return f"New kernels are compiled at every start, because {folder} cannot keep them: {cause}"
