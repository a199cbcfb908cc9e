"""A checkpoint: one safetensors file. docs/runs.md describes the format."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from walker_tui.arrays import Tensors
from walker_tui.config.stored_config import completed
from walker_tui.errors import InputError, NewerFormat
from walker_tui.runs.progress_record import check_progress

FORMAT_VERSION = 2
MAX_HEADER_BYTES = 10**7
MAX_FILE_BYTES = 8 * 10**9


@dataclass(frozen=True)
class Checkpoint:
    tensors: Tensors
    config: dict[str, Any]
    progress: dict[str, Any]

    @property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.tensors.values())

    def to_bytes(self) -> bytes:
        tensors = {name: np.asarray(tensor, order="C") for name, tensor in self.tensors.items()}
        metadata = {
            "format_version": str(FORMAT_VERSION),
            "config": json.dumps(self.config),
            "progress": json.dumps(self.progress),
        }
        return safetensors.numpy.save(tensors, metadata | {"sha256": _digest(tensors, metadata)})


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        _check_size(path)
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            _check_version(path, metadata)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, TypeError) as error:
        raise InputError(f"{path}: cut short, or not a safetensors file ({error})") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    if metadata["sha256"] != _digest(tensors, metadata):
        raise InputError(f"{path}: damaged (its checksum does not match)")
    try:
        config = completed(dict(json.loads(metadata["config"])), tensors)
        progress = dict(json.loads(metadata["progress"]))
        check_progress(progress)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: its metadata is damaged ({error})") from error
    return Checkpoint(tensors, config, progress)


def _check_size(path: Path) -> None:
    with path.open("rb") as file:
        header_bytes = int.from_bytes(file.read(8), "little")
    file_bytes = path.stat().st_size
    if file_bytes > MAX_FILE_BYTES:
        raise InputError(f"{path}: a checkpoint may hold at most {MAX_FILE_BYTES:,} bytes")
    if MAX_HEADER_BYTES < header_bytes < file_bytes:
        raise InputError(
            f"{path}: a checkpoint's header may hold at most {MAX_HEADER_BYTES:,} bytes"
        )


def _check_version(path: Path, metadata: dict[str, str]) -> None:
    if not {"format_version", "config", "progress", "sha256"} <= metadata.keys():
        raise InputError(f"{path}: not a walker-tui checkpoint")
    if metadata["format_version"] not in ("1", str(FORMAT_VERSION)):
        version = metadata["format_version"][:20]
        raise NewerFormat(f"{path}: checkpoint format {version!r} needs a newer walker-tui")


def _digest(tensors: Tensors, metadata: dict[str, str]) -> str:
    digest = hashlib.sha256(f"{metadata['config']}\n{metadata['progress']}\n".encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}\n".encode())
        digest.update(np.ascontiguousarray(tensor).data)
    return digest.hexdigest()
