"""summary.json: a finished run in figures."""

from dataclasses import asdict
from typing import Any

from walker_tui.engine.clock import Clock
from walker_tui.runs.record import Record
from walker_tui.runs.snapshot import Snapshot, StockScore

Summary = dict[str, Any]


def until_keys(until: float | None, best: StockScore | None) -> Summary:
    is_met = None if until is None else best is not None and best.reaches(until)
    return {"until": until, "until_met": is_met}


def summarise(snapshot: Snapshot, record: Record, clock: Clock, first_test_seed: int) -> Summary:
    best, solved, validation = snapshot.best, snapshot.solved, snapshot.validation
    assert snapshot.platform
    in_training_physics = best and (best.mean if best.device_mean is None else best.device_mean)
    return {
        "env": snapshot.env,
        "seed": snapshot.seed,
        "state": snapshot.state,
        "run_dir": snapshot.run_dir,
        "run_id": record.run_id,
        "steps": snapshot.steps,
        "episodes": snapshot.episodes,
        "train_seconds": snapshot.train_seconds,
        "test_seconds": clock.seconds("testing"),
        "wall_seconds": clock.wall_seconds,
        "steps_per_second": snapshot.steps / snapshot.train_seconds,
        **asdict(snapshot.platform),
        "best_score": best and best.mean,
        "lower_is_better": bool(best and best.measure),
        "best_steps": best and best.steps,
        "device_score": in_training_physics,
        "solved": solved is not None,
        "solved_steps": solved and solved.steps,
        "solved_seconds": solved and solved.seconds,
        **until_keys(snapshot.until, best),
        "stock_scores": [asdict(score) for score in snapshot.scores],
        "first_test_seed": first_test_seed,
        "validation": "unavailable" if validation.state == "waiting" else validation.state,
        "validation_checks": validation.checks,
        "validation_worst_error": validation.worst_error,
        "validation_seconds": validation.seconds,
        "changes": [asdict(change) for change in record.changes],
        "warnings": list(record.warnings),
    }
