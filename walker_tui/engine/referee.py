"""Decides when a policy is worth 100 stock episodes, and plays them."""

import math
from collections.abc import Callable
from contextlib import closing

import numpy as np

from walker_tui.engine.evaluation import StockPlayers
from walker_tui.engine.policy import Policy
from walker_tui.engine.progress import Clock
from walker_tui.engine.trainer import Trainer
from walker_tui.model.facts import EnvFacts
from walker_tui.runs.snapshot import StockScore

TEST_EPISODES = 100
FIRST_TEST_SEED = 1_000_000
EPISODES_BEFORE_GIVING_UP = 10

SCREEN_EVERY_STEPS = 250_000
GLANCE_EPISODES = 32
SCREEN_EPISODES = 256
REHEARSAL_STREAM = 200
# Asked of a policy above the goal, so that it also passes on other terrains than the test's.
WALKER_MARGIN = 5.0

CONTEST_FROM, CONTEST_EVERY = 0.7, 0.025  # shares of the budget
CONTEST_EPISODES = 512
CONTEST_LEAST_STEPS = 5_000_000

ROUTINE_SECONDS = 60.0
ROUTINE_SHARE = 0.1  # of the time, at most


class Referee:
    def __init__(
        self, clock: Clock, facts: EnvFacts, until: float | None, players: StockPlayers
    ) -> None:
        self._clock, self.solved_score = clock, facts.solved_score
        self.goal = facts.solved_score if until is None else until
        self.scores: tuple[StockScore, ...] = ()
        self.recipe, self.players = facts.recipe, players
        self.players.warm_up(facts.recipe)
        self._margin = WALKER_MARGIN if facts.recipe.is_walker else 0.0
        self._screen_at_steps = SCREEN_EVERY_STEPS
        self._routine_at_seconds = clock.seconds("training") + ROUTINE_SECONDS
        self._attempt_at_seconds = 0.0
        self._contest_at, self._best_merit = CONTEST_FROM, -math.inf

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

    def may_meet_goal(self, trainer: Trainer, steps: int, training_return: float) -> bool:
        """A cheap guess, from the device's physics or else from the training returns."""
        if self.goal is None or self.goal_is_met:
            return False
        if trainer.equipment.platform.env_backend == "gymnasium":
            rested = self._clock.seconds("training") >= self._attempt_at_seconds
            return rested and training_return >= self.goal
        if steps < self._screen_at_steps:
            return False
        self._screen_at_steps = (steps // SCREEN_EVERY_STEPS + 1) * SCREEN_EVERY_STEPS
        policy, bar = trainer.policy(), self.goal + self._margin
        with self._clock.during("testing"):
            if np.mean(_rehearse(trainer, policy, GLANCE_EPISODES, steps)) < bar:
                return False
            scores = _rehearse(trainer, policy, SCREEN_EPISODES, steps)
        return _cautious_mean(scores) >= bar

    def is_new_favourite(self, trainer: Trainer, steps: int, budget_used: float) -> bool:
        """Late policies walk alike, but their rare falls come and go. The steadiest is tested."""
        is_affordable = (
            trainer.equipment.platform.env_backend == "opencl" and steps >= CONTEST_LEAST_STEPS
        )
        if not is_affordable or budget_used < self._contest_at:
            return False
        self._contest_at = min(budget_used + CONTEST_EVERY, 1.0)
        with self._clock.during("testing"):
            merit = _cautious_mean(_rehearse(trainer, trainer.policy(), CONTEST_EPISODES, steps))
        is_better, self._best_merit = merit > self._best_merit, max(merit, self._best_merit)
        return is_better

    def test(
        self,
        trainer: Trainer,
        policy: Policy,
        steps: int,
        bar: float | None,
        attend: Callable[[int], None],
    ) -> StockScore | None:
        """None if it gave up on reaching `bar`. It calls `attend` with the episodes played."""
        started = self._clock.seconds("testing")
        seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + TEST_EPISODES)
        scores: list[float] = []
        with self._clock.during("testing"):
            with closing(self.players.play(policy, seeds, lambda: attend(len(scores)))) as episodes:
                for episode in episodes:
                    scores.append(episode.score)
                    if bar is not None and _is_hopeless(scores, bar):
                        break
            on_device = _rehearse(trainer, policy, TEST_EPISODES, steps)

        cost, now = self._clock.seconds("testing") - started, self._clock.seconds("training")
        self._routine_at_seconds = now + max(ROUTINE_SECONDS, cost / ROUTINE_SHARE)
        self._attempt_at_seconds = now + 2 * cost
        mean = float(np.mean(scores))
        if bar == self.goal and on_device:
            self._margin = max(
                self._margin, min(2 * self._margin, float(np.mean(on_device)) - mean)
            )
        if len(scores) < TEST_EPISODES:
            return None
        device_mean = float(np.mean(on_device)) if on_device else None
        spread, seconds = float(np.std(scores)), self._clock.active_seconds
        score = StockScore(mean, spread, len(scores), steps, seconds, device_mean)
        self.scores += (score,)
        return score


def _cautious_mean(scores: list[float]) -> float:
    """What a test would reach if it were unlucky by two standard errors."""
    return float(np.mean(scores) - 2 * np.std(scores) / math.sqrt(TEST_EPISODES))


def _is_hopeless(scores: list[float], bar: float) -> bool:
    """Would the mean miss `bar` even if every episode left equalled the best so far?"""
    hoped = sum(scores) + (TEST_EPISODES - len(scores)) * max(scores)
    return len(scores) >= EPISODES_BEFORE_GIVING_UP and hoped < bar * TEST_EPISODES


def _rehearse(trainer: Trainer, policy: Policy, count: int, steps: int) -> list[float]:
    """Scores in the device's physics, on terrains that neither training nor another call saw."""
    random = np.random.default_rng([trainer.config.seed, REHEARSAL_STREAM, steps, count])
    rehearse, seed = trainer.equipment.rehearsal, int(random.integers(2**32))
    return [episode.score for episode in rehearse(policy, count, seed)] if rehearse else []
