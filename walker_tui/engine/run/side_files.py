"""What a resumed run takes from the files beside its checkpoint. Any of them may be damaged."""

import json
from collections.abc import Callable
from pathlib import Path

import yaml

from walker_tui.config.request import flattened
from walker_tui.engine.run.summary import Summary
from walker_tui.errors import InputError
from walker_tui.runs.checkpoint import Checkpoint, read_checkpoint
from walker_tui.runs.directory import BEST, CONFIG, LIVE_STATS, SUMMARY
from walker_tui.runs.live import read_snapshot
from walker_tui.runs.snapshot import Snapshot, StockScore

Warn = Callable[[str], None]


def earlier_snapshot(run: Path, checkpoint: Checkpoint) -> Snapshot:
    """Raises `InputError` unless it is this run's."""
    snapshot = read_snapshot(run)
    if snapshot.run_id not in ("", checkpoint.progress.get("run_id")):
        raise InputError(f"{run / LIVE_STATS} is another run's")
    return snapshot


def finished_summary(run: Path, checkpoint: Checkpoint) -> Summary:
    """Raises `InputError` unless it says that the run finished with this checkpoint."""
    try:
        summary: Summary = json.loads((run / SUMMARY).read_bytes())
        ending = summary["state"], summary["steps"], summary.get("run_id"), summary["stock_scores"]
        counts, run_id = checkpoint.progress["counts"], checkpoint.progress.get("run_id")
        is_current = ending == (
            "finished",
            counts["steps"],
            run_id,
            checkpoint.progress["stock_scores"],
        )
        if is_current and {"best_score", "warnings"} <= summary.keys():
            return summary
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{run / SUMMARY} cannot be read") from error
    raise InputError(f"{run / SUMMARY} does not tell of a finished run")


def stock_scores(run: Path, checkpoint: Checkpoint, warn: Warn) -> tuple[StockScore, ...]:
    """The best score has to be that of the best checkpoint, whichever file was written last."""
    own = [StockScore(**score) for score in checkpoint.progress["stock_scores"]]
    if not (own or (run / BEST).exists()):
        return ()
    try:
        of_best = [StockScore(**s) for s in read_checkpoint(run / BEST).progress["stock_scores"]]
    except InputError as error:
        warn(f"{error}; the next stock test will give a new best")
        return ()
    highest = max((score.mean for score in of_best), default=-float("inf"))
    return tuple(dict.fromkeys([*of_best, *(score for score in own if score.mean <= highest)]))


def config_is_edited(run: Path, *configs: dict[str, object]) -> bool:
    """Does config.yaml say something that none of these does?"""
    try:
        written = flattened(yaml.safe_load((run / CONFIG).read_bytes())).items()
    except FileNotFoundError:
        return False
    except (OSError, yaml.YAMLError, AttributeError, RecursionError):
        return True
    return not any(all(flattened(config).get(k) == v for k, v in written) for config in configs)
