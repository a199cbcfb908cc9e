"""What a resumed run takes from the files beside its checkpoint. Any of them may be damaged."""

from collections.abc import Callable
from pathlib import Path

import yaml

from walker_tui.config.request import flattened
from walker_tui.engine.run.summary import Summary
from walker_tui.errors import InputError
from walker_tui.runs.checkpoint import Checkpoint, read_checkpoint
from walker_tui.runs.directory import BEST, CONFIG, LAST, LIVE_STATS, SUMMARY
from walker_tui.runs.live import read_snapshot
from walker_tui.runs.snapshot import Snapshot, StockScore
from walker_tui.runs.trust import check_same_run, current_summary, saved_in

Warn = Callable[[str], None]


def earlier_snapshot(run: Path, checkpoint: Checkpoint) -> Snapshot:
    """Raises `InputError` unless it is this run's."""
    snapshot = read_snapshot(run)
    check_same_run(run / LIVE_STATS, snapshot.run_id, saved_in(checkpoint, run / LAST))
    return snapshot


def finished_summary(run: Path, checkpoint: Checkpoint) -> Summary:
    """Raises `InputError` unless it says that the run finished with this checkpoint."""
    summary = current_summary(run / SUMMARY, saved_in(checkpoint, run / LAST))
    if summary.get("state") != "finished" or not {"best_score", "warnings"} <= summary.keys():
        raise InputError(f"{run / SUMMARY} does not tell of a finished run")
    return summary


def stock_scores(run: Path, checkpoint: Checkpoint, warn: Warn) -> tuple[StockScore, ...]:
    """The best score has to be that of the best checkpoint, whichever file was written last."""
    saved = saved_in(checkpoint, run / LAST)
    if not (saved.stock_scores or (run / BEST).exists()):
        return ()
    try:
        best = saved_in(read_checkpoint(run / BEST), run / BEST)
        check_same_run(run / BEST, best.run_id, saved)
    except InputError as error:
        warn(f"{error}; the next stock test will give a new best")
        return ()
    own, of_best = saved.stock_scores, best.stock_scores
    highest = max((score.merit for score in of_best), default=-float("inf"))
    return tuple(dict.fromkeys([*of_best, *(score for score in own if score.merit <= highest)]))


def config_is_edited(run: Path, *configs: dict[str, object]) -> bool:
    """Does config.yaml say something that none of these does?"""
    try:
        written = flattened(yaml.safe_load((run / CONFIG).read_bytes())).items()
    except FileNotFoundError:
        return False
    except (OSError, yaml.YAMLError, AttributeError, RecursionError):
        return True
    return not any(all(flattened(config).get(k) == v for k, v in written) for config in configs)
