"""Opens a checkpoint of either kind: ours, or the opencl-ocl trainer's."""

import zipfile
from pathlib import Path

from walker_tui.errors import InputError
from walker_tui.runs.checkpoint import MAX_FILE_BYTES, MAX_HEADER_BYTES, Checkpoint, read_checkpoint

ZIP_MAGIC = b"PK\x03\x04"


def open_checkpoint(path: Path) -> Checkpoint:
    try:
        with path.open("rb") as file:
            is_zip = file.read(len(ZIP_MAGIC)) == ZIP_MAGIC
        if not is_zip:
            return read_checkpoint(path)
        _check_torch_zip(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    from walker_tui.runs.opencl_ocl import read_opencl_ocl  # only this kind needs torch

    return read_opencl_ocl(path)


def _check_torch_zip(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {Path(member.filename).name: member.file_size for member in archive.infolist()}
            total = sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile as error:
        raise InputError(f"{path}: cut short, or not a checkpoint ({error})") from error
    if "data.pkl" not in sizes:
        raise InputError(f"{path}: a zip file, but not a checkpoint of opencl-ocl's")
    if total > MAX_FILE_BYTES or sizes["data.pkl"] > MAX_HEADER_BYTES:
        limits = f"{MAX_FILE_BYTES:,} bytes, and its header {MAX_HEADER_BYTES:,}"
        raise InputError(f"{path}: a checkpoint may hold at most {limits}")
