"""Scores in the device's physics, which say which policies are worth a stock test."""

import math
from typing import Any

import numpy as np

from walker_tui.config.schema import Config
from walker_tui.engine.clock import Clock
from walker_tui.engine.policy import Policy
from walker_tui.engine.training.trainer import Trainer

TEST_EPISODES = 100
DEVICE_EVALUATION_STREAM = 200
GAP_ERRORS, GAP_SHARE = 4, 0.02  # standard errors, and a share of the score

FIRST_CANDIDATE, CANDIDATE_INTERVAL = 0.7, 0.025  # shares of the budget
CANDIDATE_EPISODES = 512
CANDIDATE_LEAST_STEPS = 5_000_000  # in a shorter run, comparing them would cost too much


def device_scores(trainer: Trainer[Any], policy: Policy, count: int, steps: int) -> list[float]:
    """From episodes that neither training nor another call saw. Empty with physics on the host."""
    random = np.random.default_rng([trainer.config.seed, DEVICE_EVALUATION_STREAM, steps, count])
    episodes = trainer.evaluate_on_device(policy, count, int(random.integers(2**32)))
    return [episode.score for episode in episodes]


def cautious_mean(scores: list[float]) -> float:
    """What a stock test would reach if it were unlucky by two standard errors."""
    return float(np.mean(scores) - 2 * np.std(scores) / math.sqrt(TEST_EPISODES))


def are_apart(first: list[float], second: list[float]) -> bool:
    """Whether two samples' means differ by more than chance and rounding explain."""
    error = math.sqrt(sum(np.var(each) / len(each) for each in (first, second)))
    means = np.array([np.mean(first), np.mean(second)])
    return bool(np.ptp(means) > GAP_ERRORS * error + GAP_SHARE * np.abs(means).max())


class FinalCandidates:
    """Late policies act alike but fail at different rates, so the last test takes the best."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._due_at = FIRST_CANDIDATE
        self._best: float | None = None

    def progress(self) -> dict[str, Any]:
        return {"due_at": self._due_at, "best": self._best}

    def load(self, progress: dict[str, Any], budget_used: float) -> None:
        """The budget may have grown since."""
        latest = max(FIRST_CANDIDATE, budget_used + CANDIDATE_INTERVAL)
        self._due_at, self._best = min(progress["due_at"], latest), progress["best"]

    def episodes_left(self, config: Config) -> int:
        """Those that the remaining candidates will play on the device."""
        if not _are_affordable(config, config.steps or CANDIDATE_LEAST_STEPS):
            return 0
        return round((1 - self._due_at) / CANDIDATE_INTERVAL) * CANDIDATE_EPISODES

    def is_best_so_far(self, trainer: Trainer[Any], steps: int, budget_used: float) -> bool:
        """Scores the present policy on the device, if a candidate is due."""
        if not _are_affordable(trainer.config, steps) or budget_used < self._due_at:
            return False
        self._due_at = min(budget_used + CANDIDATE_INTERVAL, 1.0)
        with self._clock.during("testing"):
            scores = device_scores(trainer, trainer.policy(), CANDIDATE_EPISODES, steps)
        score = cautious_mean(scores)
        is_best = self._best is None or score > self._best
        if is_best:
            self._best = score
        return is_best


def _are_affordable(config: Config, steps: int) -> bool:
    return config.env_backend == "opencl" and steps >= CANDIDATE_LEAST_STEPS
