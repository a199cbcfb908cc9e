"""Stops a weak trial during its first run."""

import numpy as np
import optuna

from walker_tui.experiments.store import Store
from walker_tui.runs.snapshot import Snapshot

RUNGS = (0.3, 0.5, 0.7, 0.9)  # shares of the first seed's budget, at which a trial may be pruned


class PruningWatcher:
    def __init__(
        self,
        store: Store,
        trial: optuna.Trial,
        sign: int,
        rungs: list[tuple[int, float]],
        metric: str,
    ) -> None:
        self._store, self._trial, self._sign, self._rungs = store, trial, sign, rungs
        self._metric = metric
        self.pruned_at: float | None = None

    def __call__(self, snapshot: Snapshot) -> bool:
        # From the history, so that the verdict does not depend on when the look came.
        steps = np.array(snapshot.history.get("steps", ()))
        returns = np.array(snapshot.history.get(self._metric, ()))
        known = np.isfinite(returns)
        while self._rungs and snapshot.budget_used >= self._rungs[0][1] and not self.pruned_at:
            step, share = self._rungs.pop(0)
            if known.any():
                at = snapshot.steps * share / snapshot.budget_used
                so_far = float(np.interp(at, steps[known], returns[known]))
                # Saved with the next change, so that a full disk does not end the run here.
                with self._store.study(saves=False):
                    self._trial.report(self._sign * so_far, step)
                    self.pruned_at = share if self._trial.should_prune() else None
        return self.pruned_at is not None
