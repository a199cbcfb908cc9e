"""Guards the cache that PoCL keeps for itself.

PoCL aborts on a damaged file, and lists no device without a folder to write in. So it is given a
folder of ours, where each file that it compiles gets a checksum beside it.
"""

import atexit
import os
import shutil
import tempfile
import time
import zlib
from contextlib import suppress
from pathlib import Path

from walker_tui.cl import disk_cache

PLATFORM = "Portable Computing Language"
VARIABLE = "POCL_CACHE_DIR"
FRESH_SECONDS = 60  # in which a file without a checksum may be one that another process is loading


def prepare() -> None:
    """Call it before PoCL is loaded. A folder that the user chose is left alone."""
    if VARIABLE in os.environ:
        return
    os.environ[VARIABLE] = str(_folder())
    if disk_cache.cache_problem() or not _is_mended():
        with suppress(OSError):  # other runtimes need no folder, and doctor shows PoCL's failure
            os.environ[VARIABLE] = scratch = tempfile.mkdtemp(prefix="walker-tui-pocl-")
            atexit.register(shutil.rmtree, scratch, ignore_errors=True)


def record(kernel: str) -> None:
    """Call it once a kernel has run, since PoCL finishes compiling at the first launch."""
    for file in _compiled_files(kernel):
        with suppress(OSError):  # then the file is compiled again next time
            if not (note := _note(file)).exists():
                note.write_bytes(_checksum(file))


def _is_mended() -> bool:
    """Deletes the files that are not known to be whole, which PoCL then compiles again."""
    try:
        _folder().mkdir(exist_ok=True)
        for file in _compiled_files("*"):
            with suppress(FileNotFoundError):  # another process is mending too
                if not _is_sound(file):
                    file.unlink()
                    _note(file).unlink()
        return all(os.access(folder, os.W_OK) for folder, _, _ in os.walk(_folder()))
    except OSError:
        return False


def _is_sound(file: Path) -> bool:
    if _note(file).exists():
        return _note(file).read_bytes() == _checksum(file)
    return time.time() - file.stat().st_mtime < FRESH_SECONDS


def _compiled_files(kernel: str) -> list[Path]:
    return [*_folder().glob("*/*/program.bc"), *_folder().glob(f"*/*/{kernel}/*/*.so")]


def _folder() -> Path:
    return disk_cache.cache_directory() / "pocl"


def _note(file: Path) -> Path:
    return file.with_suffix(".crc")


def _checksum(file: Path) -> bytes:
    return zlib.crc32(file.read_bytes()).to_bytes(4)
