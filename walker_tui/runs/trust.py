"""Whether a file beside a checkpoint may be believed. It may be damaged, stale or another run's."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from walker_tui.errors import InputError
from walker_tui.runs.checkpoint import Checkpoint
from walker_tui.runs.record import run_id_of
from walker_tui.runs.snapshot import Change, StockScore


class Saved(BaseModel):
    """What a checkpoint and a summary both tell of a run."""

    steps: int
    stock_scores: tuple[StockScore, ...]
    changes: tuple[Change, ...] = ()
    run_id: str = ""
    env_identity: str = ""
    solved_score: float | None = None


def saved_in(checkpoint: Checkpoint, source: Path) -> Saved:
    progress = checkpoint.progress | checkpoint.progress["counts"]
    try:
        return Saved.model_validate(progress | {"run_id": run_id_of(checkpoint)})
    except ValidationError as error:
        raise InputError(f"{source}: its record of the run is damaged") from error


def check_same_run(file: Path, run_id: str, saved: Saved) -> None:
    """A file of the first release names no run, and passes."""
    if run_id not in ("", saved.run_id):
        raise InputError(f"{file} is of another run")


def read_summary(file: Path) -> tuple[dict[str, Any], Saved]:
    try:
        summary = json.loads(file.read_bytes())
        return summary, Saved.model_validate(summary)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: damaged, or not written by walker-tui") from error


def current_summary(file: Path, saved: Saved) -> dict[str, Any]:
    """Raises `InputError` unless it is this run's, with no training or test since."""
    summary, told = read_summary(file)
    check_same_run(file, told.run_id, saved)
    if told.steps != saved.steps:
        raise InputError(f"{file} is of step {told.steps:,}, not {saved.steps:,}")
    if told.stock_scores != saved.stock_scores:
        raise InputError(f"{file} has other stock scores than the checkpoint")
    return summary
