"""Decides when a policy is worth 100 stock episodes, and plays them."""

import math
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from walker_tui.engine.clock import Clock
from walker_tui.engine.evaluation.device_scores import TEST_EPISODES, cautious_mean, device_scores
from walker_tui.engine.evaluation.stock_players import StockPlayers
from walker_tui.engine.policy import Policy
from walker_tui.engine.training.trainer import Trainer
from walker_tui.envs.facts import EnvFacts
from walker_tui.plugins import task_for
from walker_tui.runs.snapshot import StockScore

FIRST_TEST_SEED = 1_000_000
EPISODES_BEFORE_GIVING_UP = 10

DEVICE_EVALUATION_STEPS = 250_000
FIRST_DEVICE_EPISODES = 32  # only a policy that passes these gets the rest
DEVICE_EPISODES = 256

ROUTINE_SECONDS = 60.0
ROUTINE_SHARE = 0.1  # of the time, at most


class Evaluator:
    def __init__(
        self, clock: Clock, facts: EnvFacts, until: float | None, players: StockPlayers
    ) -> None:
        self._clock, self.solved_score = clock, facts.solved_score
        self.goal = facts.solved_score if until is None else until
        self.scores: tuple[StockScore, ...] = ()
        self._players = players
        players.warm_up(facts.recipe)
        self._margin = task_for(facts.recipe.id).device_score_margin
        self._device_evaluation_at_steps = DEVICE_EVALUATION_STEPS
        self._routine_at_seconds = clock.seconds("training") + ROUTINE_SECONDS
        self._attempt_at_seconds = 0.0

    @property
    def best(self) -> StockScore | None:
        return max(self.scores, key=lambda score: score.mean, default=None)

    @property
    def solved(self) -> StockScore | None:
        threshold = math.inf if self.solved_score is None else self.solved_score
        return next((score for score in self.scores if score.mean >= threshold), None)

    @property
    def goal_is_met(self) -> bool:
        return self.goal is not None and self.best is not None and self.best.mean >= self.goal

    @property
    def routine_is_due(self) -> bool:
        return self._clock.seconds("training") >= self._routine_at_seconds

    def may_meet_goal(self, trainer: Trainer[Any], steps: int, training_return: float) -> bool:
        """A cheap guess, from the device's physics or else from the training returns."""
        if self.goal is None or self.goal_is_met:
            return False
        if trainer.config.env_backend == "gymnasium":
            has_waited = self._clock.seconds("training") >= self._attempt_at_seconds
            return has_waited and training_return >= self.goal
        if steps < self._device_evaluation_at_steps:
            return False
        intervals = steps // DEVICE_EVALUATION_STEPS + 1
        self._device_evaluation_at_steps = intervals * DEVICE_EVALUATION_STEPS
        policy, threshold = trainer.policy(), self.goal + self._margin
        with self._clock.during("testing"):
            if np.mean(device_scores(trainer, policy, FIRST_DEVICE_EPISODES, steps)) < threshold:
                return False
            scores = device_scores(trainer, policy, DEVICE_EPISODES, steps)
        return cautious_mean(scores) >= threshold

    def test(
        self,
        trainer: Trainer[Any],
        policy: Policy,
        steps: int,
        threshold: float | None,
        while_waiting: Callable[[int], object],
    ) -> StockScore | None:
        """None if it gave up on reaching `threshold`. `while_waiting` gets the episodes played."""
        started = self._clock.seconds("testing")
        with self._clock.during("testing"):
            scores = self._play(policy, threshold, while_waiting)
            on_device = device_scores(trainer, policy, TEST_EPISODES, steps)

        cost, now = self._clock.seconds("testing") - started, self._clock.seconds("training")
        self._routine_at_seconds = now + max(ROUTINE_SECONDS, cost / ROUTINE_SHARE)
        self._attempt_at_seconds = now + 2 * cost
        mean = float(np.mean(scores))
        device_mean = float(np.mean(on_device)) if on_device else None
        if threshold == self.goal and device_mean is not None:
            # Where the device flatters a policy, it must show more before the next attempt.
            self._margin = max(self._margin, min(2 * self._margin, device_mean - mean))
        if len(scores) < TEST_EPISODES:
            return None
        std, seconds = float(np.std(scores)), self._clock.active_seconds
        score = StockScore(mean, std, len(scores), steps, seconds, device_mean)
        self.scores += (score,)
        return score

    def _play(
        self, policy: Policy, threshold: float | None, while_waiting: Callable[[int], object]
    ) -> list[float]:
        seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + TEST_EPISODES)
        scores: list[float] = []
        episodes = self._players.play(policy, seeds, lambda: while_waiting(len(scores)))
        with closing(episodes):
            for episode in episodes:
                scores.append(episode.score)
                if threshold is not None and _is_out_of_reach(threshold, scores):
                    break
        return scores


def _is_out_of_reach(threshold: float, scores: list[float]) -> bool:
    """Would the mean miss it even if every episode left equalled the best so far?"""
    best_total = sum(scores) + (TEST_EPISODES - len(scores)) * max(scores)
    return len(scores) >= EPISODES_BEFORE_GIVING_UP and best_total < threshold * TEST_EPISODES
