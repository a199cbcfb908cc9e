"""A run that has ended, as summary.json tells of it. It stands in for a lost live_stats.json."""

from pathlib import Path

from pydantic import BaseModel

from walker_tui.errors import InputError
from walker_tui.runs.checkpoint import read_checkpoint
from walker_tui.runs.directory import LAST, SUMMARY
from walker_tui.runs.progress_record import without_pauses
from walker_tui.runs.snapshot import (
    Change,
    Notice,
    Snapshot,
    State,
    StockScore,
    Validation,
    ValidationState,
)
from walker_tui.runs.trust import current_summary, saved_in


class _Summary(BaseModel):
    env: str
    seed: int
    state: State
    run_id: str = ""
    steps: int
    episodes: int
    train_seconds: float
    best_steps: int | None
    solved_steps: int | None
    stock_scores: tuple[StockScore, ...]
    validation: ValidationState
    validation_checks: int
    validation_worst_error: float | None
    changes: tuple[Change, ...] = ()
    warnings: tuple[str, ...]


def snapshot_from_summary(run: Path) -> Snapshot | None:
    """None unless there is a whole summary of the run as its last checkpoint has it."""
    try:
        written_at, last = (run / SUMMARY).stat().st_mtime, read_checkpoint(run / LAST)
        told = current_summary(run / SUMMARY, saved_in(last, run / LAST))
        summary = _Summary.model_validate(told)
    except (OSError, InputError, ValueError):
        return None
    scores = {score.steps: score for score in summary.stock_scores}
    step_budget = last.config["steps"]
    return Snapshot(
        **summary.model_dump(include={"env", "seed", "state", "run_id", "steps", "episodes"}),
        updated_at=written_at,
        step_budget=step_budget,
        budget_used=min(summary.steps / step_budget, 1.0) if step_budget else 1.0,
        seconds=without_pauses(last.progress["seconds"]),
        train_seconds=summary.train_seconds,
        changes=summary.changes,
        scores=summary.stock_scores,
        best=None if summary.best_steps is None else scores.get(summary.best_steps),
        solved=None if summary.solved_steps is None else scores.get(summary.solved_steps),
        validation=Validation(
            summary.validation, summary.validation_checks, summary.validation_worst_error
        ),
        notices=tuple(
            Notice(number, written_at, text, True) for number, text in enumerate(summary.warnings)
        ),
    )
