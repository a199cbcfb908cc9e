"""What has happened to a run, beside its weights. Every checkpoint holds it, and it only grows."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from walker_tui.errors import InputError
from walker_tui.runs.checkpoint import Checkpoint
from walker_tui.runs.snapshot import Change, Platform, Validation


@dataclass(frozen=True)
class Record:
    run_id: str
    changes: tuple[Change, ...] = ()
    warnings: tuple[str, ...] = ()
    validation: Validation = Validation()  # noqa: RUF009
    platform: Platform | None = None  # of the latest training
    env_identity: str = ""
    solved_score: float | None = None

    def stored(self) -> dict[str, Any]:
        """As keys of a checkpoint's `progress`."""
        return asdict(self)


@cache
def _records() -> TypeAdapter[Record]:
    return TypeAdapter(Record)


def run_id_of(checkpoint: Checkpoint) -> str:
    """The first release gave none, so its runs are told apart by env and seed."""
    config = checkpoint.config
    return str(checkpoint.progress.get("run_id") or f"{config.get('env')} {config.get('seed')}")


def record_of(checkpoint: Checkpoint, source: Path) -> Record:
    try:
        return _records().validate_python(checkpoint.progress | {"run_id": run_id_of(checkpoint)})
    except ValidationError as error:
        raise InputError(f"{source}: its record of the run is damaged") from error
