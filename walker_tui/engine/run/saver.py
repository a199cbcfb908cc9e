"""Takes checkpoints and writes them, as often as their size allows."""

import time
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from walker_tui.engine.run.recorder import Recorder
from walker_tui.engine.run.state import RunState
from walker_tui.errors import BackendFault
from walker_tui.runs.checkpoint import Checkpoint
from walker_tui.runs.directory import BEST, LAST

SAVE_SECONDS = 2.0
UPKEEP_SHARE = 0.04  # of the time, at most, for copies and for saves: a replay buffer is large


def steps_of(checkpoint: Checkpoint) -> int:
    return int(checkpoint.progress["counts"]["steps"])


class Saver:
    def __init__(self, run: RunState, recorder: Recorder) -> None:
        self._run, self._recorder = run, recorder
        self._save_at = self._copy_seconds = 0.0

    @property
    def is_due(self) -> bool:
        return time.perf_counter() >= self._save_at

    @property
    def seconds_between_copies(self) -> float:
        return self._copy_seconds / UPKEEP_SHARE

    def checkpoint(self) -> Checkpoint:
        """The run as it stands, in memory."""
        started, state = time.perf_counter(), self._run.trainer.state()
        if spoiled := [name for name, tensor in state.items() if not np.isfinite(tensor).all()]:
            raise BackendFault(f"{spoiled[0]} is not finite")
        self._copy_seconds = time.perf_counter() - started
        return Checkpoint(state, self._run.config.model_dump(mode="json"), self._progress())

    def _progress(self) -> dict[str, Any]:
        run = self._run
        return {
            "counts": asdict(run.progress),
            "seconds": run.clock.phases(),
            "stock_scores": [asdict(score) for score in run.evaluator.scores],
        }

    def save(self, checkpoint: Checkpoint | None = None) -> None:
        """As the run's last checkpoint. By default it is the run as it stands."""
        checkpoint = checkpoint or self.checkpoint()
        started = time.perf_counter()
        self._run.directory.put(LAST, checkpoint.to_bytes())
        self._recorder.flush()
        seconds = time.perf_counter() - started
        self._save_at = started + max(SAVE_SECONDS, (self._copy_seconds + seconds) / UPKEEP_SHARE)
        self._recorder.add_seconds("saving", seconds)

    def put_best(self, tested: Checkpoint) -> None:
        """It gets the scores as they are now, its own among them. The next save writes it."""
        progress = self._progress() | {"counts": tested.progress["counts"]}
        self._run.directory.put(BEST, replace(tested, progress=progress).to_bytes())

    def put_config(self) -> None:
        self._run.directory.put_config(self._run.config.model_dump(mode="json"))
