"""Takes checkpoints and writes them, as often as their size allows."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from walker_tui.config.yaml_text import to_yaml
from walker_tui.engine.clock import awake_seconds
from walker_tui.engine.evaluation import candidates
from walker_tui.engine.evaluation.candidates import Candidate
from walker_tui.engine.run.policy_history import PolicyHistory
from walker_tui.engine.run.recorder import Recorder
from walker_tui.engine.run.state import RunState
from walker_tui.errors import BackendFault
from walker_tui.runs.checkpoint import Checkpoint
from walker_tui.runs.directory import BEST, CONFIG, LAST

SAVE_SECONDS = 2.0
UPKEEP_SHARE = 0.04  # of the time, at most, for copies and for saves: a replay buffer is large
LARGE_BYTES = 8_000_000  # training does not wait for such a checkpoint to be written
BYTES_PER_SECOND = 2_000_000  # of routine saves, at most, to spare the disk
SCHEDULE = "test_schedule"  # its key in the progress


def steps_of(checkpoint: Checkpoint) -> int:
    return int(checkpoint.progress["counts"]["steps"])


class Saver:
    def __init__(self, run: RunState, recorder: Recorder) -> None:
        self._run, self._recorder = run, recorder
        self._save_at = self.copy_seconds = 0.0
        self._last: Checkpoint | None = None
        self.history = PolicyHistory(run, self._encoded)

    @property
    def is_due(self) -> bool:
        return awake_seconds() >= self._save_at

    @property
    def seconds_between_copies(self) -> float:
        return self.copy_seconds / UPKEEP_SHARE

    def checkpoint(self) -> Checkpoint:
        """The trainer's state as it stands, in memory. Writing it adds the run's record."""
        run, started = self._run, awake_seconds()
        state = run.trainer.state()
        floats = {name: tensor for name, tensor in state.items() if tensor.dtype.kind == "f"}
        if spoiled := [name for name, tensor in floats.items() if not np.isfinite(tensor).all()]:
            raise BackendFault(f"{spoiled[0]} is not finite")
        self.copy_seconds = awake_seconds() - started
        progress = {
            "counts": run.counts,
            candidates.GROUP: run.candidates.progress(),
            SCHEDULE: asdict(run.evaluator.schedule),
        }
        return Checkpoint(state | run.candidates.tensors(), {}, progress)

    def _with_record(self, checkpoint: Checkpoint) -> Checkpoint:
        """Weights may go back to an earlier state, but the record never does."""
        run = self._run
        record: dict[str, Any] = {
            "seconds": run.clock.phases(),
            "stock_scores": [asdict(score) for score in run.evaluator.scores],
            **run.record.stored(),
        }
        config = run.config.model_dump(mode="json")
        return replace(checkpoint, config=config, progress=checkpoint.progress | record)

    def _encoded(self, checkpoint: Checkpoint) -> bytes:
        return self._with_record(checkpoint).to_bytes()

    def put_last(self, checkpoint: Checkpoint) -> None:
        self._last = checkpoint
        self._run.directory.put(LAST, self._encoded(checkpoint))

    def renew_record(self) -> None:
        """In the last checkpoint, without asking anything of a trainer that may have failed."""
        assert self._last
        self.put_last(self._last)

    def save(self, checkpoint: Checkpoint | None = None) -> None:
        """As the run's last checkpoint. By default it is the run as it stands."""
        checkpoint = checkpoint or self.checkpoint()
        started = awake_seconds()
        self.put_last(checkpoint)
        self._recorder.flush()
        self._plan_next_save(checkpoint, started)

    def save_meanwhile(self, best: Candidate | None = None) -> None:
        """The same, and any new `best`. Large checkpoints are written while the run goes on."""
        run, last = self._run, self.checkpoint()
        started, checkpoints = awake_seconds(), {LAST: last}
        if best:  # what a candidate leaves out, such as a replay buffer, is taken from the present
            light = run.trainer.light_state().keys() | run.candidates.tensors().keys()
            bulk = {name: tensor for name, tensor in last.tensors.items() if name not in light}
            tested = Checkpoint(bulk | best.tensors, {}, {"counts": best.counts})
            checkpoints = {BEST: tested} | checkpoints
        encoders = {name: self._with_record(each).to_bytes for name, each in checkpoints.items()}
        self._last = last
        if last.nbytes >= LARGE_BYTES and self._recorder.flush():
            run.directory.write_meanwhile(encoders)
        else:
            for name, encode in encoders.items():
                run.directory.put(name, encode())
            self._recorder.flush()
        self._plan_next_save(last, started)

    def _plan_next_save(self, saved: Checkpoint, started: float) -> None:
        seconds = awake_seconds() - started
        for_upkeep = (self.copy_seconds + seconds) / UPKEEP_SHARE
        self._save_at = started + max(SAVE_SECONDS, for_upkeep, saved.nbytes / BYTES_PER_SECOND)
        self._recorder.add_seconds("saving", seconds)

    def put_config(self) -> None:
        self._run.directory.put(CONFIG, to_yaml(self._run.config.model_dump(mode="json")).encode())
