"""Keeps about a dozen of a run's policies, and each one that the user saves."""

from collections.abc import Callable

from walker_tui.engine.run.state import RunState
from walker_tui.errors import InputError
from walker_tui.runs.checkpoint import Checkpoint, read_checkpoint
from walker_tui.runs.history import (
    HISTORY,
    POLICIES_KEPT,
    history_name,
    least_missed,
    steps_in_names,
)

GROWTH = 1.4  # of the step count, from one policy to the next
IS_SAVED = "saved_by_user"  # a key of the progress


class PolicyHistory:
    def __init__(self, run: RunState, encode: Callable[[Checkpoint], bytes]) -> None:
        self._run, self._encode = run, encode
        self._thinnable: list[int] = []
        self._lasting: set[int] = set()
        if (run.directory.path / HISTORY).is_dir():
            for steps in steps_in_names(run.directory.folder.names(HISTORY)):
                self._take_over(steps)
        self.rewind()

    def _take_over(self, steps: int) -> None:
        try:
            progress = read_checkpoint(self._run.directory.path / history_name(steps)).progress
        except InputError as error:
            self._run.channel.note(f"Left as it is: {error}")
            return
        if progress.get(IS_SAVED) or progress.get("run_id") != self._run.past.run_id:
            self._lasting.add(steps)
        else:
            self._thinnable.append(steps)

    def rewind(self) -> None:
        """Forgets what the run has yet to learn again."""
        while self._thinnable and self._thinnable[-1] > self._run.progress.steps:
            self._run.directory.remove(history_name(self._thinnable.pop()))

    def keep_if_due(self) -> None:
        if not self._thinnable or self._run.progress.steps > GROWTH * self._thinnable[-1]:
            self.keep()

    def keep(self, *, for_good: bool = False) -> None:
        """The present policy."""
        run, steps = self._run, self._run.progress.steps
        if not for_good and (steps in self._lasting or steps in self._thinnable):
            return
        progress = {"counts": run.counts, IS_SAVED: for_good}
        checkpoint = Checkpoint(run.trainer.policy().tensors(), {}, progress)
        run.directory.put(history_name(steps), self._encode(checkpoint))
        if for_good:
            self._lasting.add(steps)
        self._thinnable = sorted({*self._thinnable, steps} - self._lasting)
        while len(self._thinnable) > POLICIES_KEPT:
            self._thinnable.remove(dropped := least_missed(self._thinnable))
            run.directory.remove(history_name(dropped))
