"""Earlier policies that may be better than the present one, kept until a test has judged them.

They travel in the run's last checkpoint, so a resumed run ends with the same `best`.
"""

import math
from dataclasses import asdict, dataclass
from typing import Any

from walker_tui.arrays import Tensors, group, grouped
from walker_tui.engine.clock import Clock
from walker_tui.engine.evaluation.device_scores import FinalCandidates
from walker_tui.engine.evaluation.peak import Stretch
from walker_tui.engine.training.trainer import Trainer
from walker_tui.envs.transition import Episode

GROUP = "candidates"  # of a checkpoint's tensors, and its key in the progress
# The best late policy on the device, and those that began the highest and the present stretch.
FINAL, PEAK, PRESENT = "final", "peak", "present"


@dataclass(frozen=True)
class Candidate:
    tensors: Tensors  # a trainer's `light_state`
    counts: dict[str, int]


class Candidates:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.clear()

    def clear(self) -> None:
        self.finals = FinalCandidates(self._clock)
        self._kept: dict[str, Candidate] = {}
        self._stretches: dict[str, Stretch] = {}  # the peak, the present and the "latest" whole one

    def before_update(self, trainer: Trainer[Any], counts: dict[str, int]) -> None:
        """The policy that begins a stretch stands for it: by its end, that may have collapsed."""
        if PRESENT not in self._stretches:
            self._kept[PRESENT] = Candidate(trainer.light_state(), counts)
            self._stretches[PRESENT] = Stretch(counts["updates"])

    def after_update(self, episodes: list[Episode], updates: int) -> None:
        stretch = self._stretches[PRESENT] = self._stretches[PRESENT].with_episodes(episodes)
        if stretch.is_over(updates):
            self._stretches["latest"] = self._stretches.pop(PRESENT)
            candidate, peak = self._kept.pop(PRESENT), self._stretches.get(PEAK)
            if stretch.level > (peak.level if peak else -math.inf):
                self._stretches[PEAK], self._kept[PEAK] = stretch, candidate

    def consider_final(self, trainer: Trainer[Any], counts: dict[str, int], share: float) -> None:
        if self.finals.is_best_so_far(trainer, counts["steps"], share):
            self._kept[FINAL] = Candidate(trainer.light_state(), counts)

    @property
    def final(self) -> Candidate | None:
        return self._kept.get(FINAL)

    def promising_peak(self, best_score: float) -> Candidate | None:
        """The peak's policy, if training has since declined, or no test has shown as much."""
        if PEAK not in self._kept:
            return None
        peak, latest = self._stretches[PEAK], self._stretches["latest"]
        is_promising = latest.is_clearly_below(peak) or peak.level - peak.error > best_score
        return self._kept[PEAK] if is_promising else None

    def forget_peak_policy(self) -> None:
        """It has been judged. Only a higher peak is worth another test."""
        del self._kept[PEAK]

    def tensors(self) -> Tensors:
        tensors: Tensors = {}
        for role, candidate in self._kept.items():
            tensors |= grouped(f"{GROUP}.{role}", candidate.tensors)
        return tensors

    def progress(self) -> dict[str, Any]:
        return {
            "counts": {role: candidate.counts for role, candidate in self._kept.items()},
            "stretches": {role: asdict(stretch) for role, stretch in self._stretches.items()},
            "finals": self.finals.progress(),
        }

    def load(self, tensors: Tensors, progress: dict[str, Any], budget_used: float) -> None:
        """From a checkpoint's, which may hold no candidates."""
        self.clear()
        if own := progress.get(GROUP):
            for role, counts in own["counts"].items():
                self._kept[role] = Candidate(group(f"{GROUP}.{role}", tensors), counts)
            self._stretches = {role: Stretch(**each) for role, each in own["stretches"].items()}
            self.finals.load(own["finals"], budget_used)
