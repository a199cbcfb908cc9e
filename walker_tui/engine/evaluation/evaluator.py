"""Decides when a policy is worth a test in the stock env, and plays its episodes."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from walker_tui.engine.clock import Clock
from walker_tui.engine.evaluation.device_scores import (
    TEST_EPISODES,
    are_apart,
    cautious_mean,
    device_scores,
)
from walker_tui.engine.evaluation.episodes import EpisodeResult, cut_remark
from walker_tui.engine.evaluation.stock_players import StockPlayers
from walker_tui.engine.policy import Policy
from walker_tui.engine.training.trainer import Trainer
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import EnvUnavailable
from walker_tui.plugins import task_for
from walker_tui.runs.snapshot import StockScore, best_of, first_to_reach

FIRST_TEST_SEED = 1_000_000
MAY_GIVE_UP = range(10, 80)  # episodes played; later, the rest are a small price for a score

DEVICE_EVALUATION_STEPS = 250_000  # between two, at most
DEVICE_EVALUATION_SHARE = 0.05  # of the steps so far, so that quick solves can be told apart
FIRST_DEVICE_EPISODES = 32  # only a policy that passes these gets the rest
DEVICE_EPISODES = 256
GPU_EVALUATION_SHARE = 0.25  # of the time, at most

ROUTINE_SECONDS = 60.0
ROUTINE_SHARE = 0.1  # of the time, at most

OUTGROWN_ALLOWANCE = 0.1  # about twice the error of a game's score

ACTING_SECONDS = 25e-6  # a policy's part of a step, until a test has been timed

Waiting = Callable[[list[float]], object]


@dataclass
class Schedule:
    """When tests are next due. A checkpoint holds it, so a resumed run tests the same steps."""

    margin: float  # by which a device score must pass the goal
    routine_at_seconds: float  # of training
    attempt_at_seconds: float = 0.0
    device_evaluation_at_steps: int = 0
    device_evaluation_at_seconds: float = 0.0  # of training; only a GPU waits for this
    owes_attempt: bool = False  # the goal looks met, and no test has yet said whether it is


class Evaluator:
    is_exact = False

    def __init__(
        self,
        clock: Clock,
        facts: EnvFacts,
        until: float | None,
        players: StockPlayers,
        note: Callable[[str, bool], None],
    ) -> None:
        self._clock, self._facts, self._note = clock, facts, note
        self.solved_score = facts.solved_score
        self.goal = facts.solved_score if until is None else until
        self.scores: tuple[StockScore, ...] = ()
        self._players, self._task = players, task_for(facts.recipe.id)
        self.episodes = self._task.test_episodes or TEST_EPISODES
        self.schedule = Schedule(
            self._task.device_score_margin,
            clock.seconds("training") + ROUTINE_SECONDS,
            device_evaluation_at_steps=self._task.device_score_interval,
        )
        at_once = players.count if facts.repeats else 1
        self._step_seconds = (facts.step_seconds + ACTING_SECONDS) / at_once
        self._tests_alone = self._has_remarked_on_cuts = self._has_warned_of_gap = False
        self._played: int | None = None  # in the test that is running

    @property
    def best(self) -> StockScore | None:
        return best_of(self.scores)

    @property
    def solved(self) -> StockScore | None:
        return first_to_reach(self.solved_score, self.scores)

    @property
    def goal_is_met(self) -> bool:
        return self.goal is not None and self.best is not None and self.best.reaches(self.goal)

    @property
    def routine_is_due(self) -> bool:
        return self._clock.seconds("training") >= self.schedule.routine_at_seconds

    def seconds_of_tests_left(self, training_seconds: float, episode_length: float) -> float:
        """For the test that is running, the routine ones and the last."""
        one = self.episodes * episode_length * self._step_seconds
        running = 0.0 if self._played is None else one * (1 - self._played / self.episodes)
        if self._played is not None and not training_seconds:
            return running
        first_routine = self.schedule.routine_at_seconds - self._clock.seconds("training")
        interval = max(ROUTINE_SECONDS, one / ROUTINE_SHARE)
        routine_tests = max(0, math.ceil((training_seconds - first_routine) / interval))
        return running + one * (routine_tests + 1)

    def may_meet_goal(self, trainer: Trainer[Any], steps: int, training_return: float) -> bool:
        """A cheap guess, from the device's physics or else from the training returns."""
        if self.goal is None or self.goal_is_met:
            return False
        schedule = self.schedule
        if schedule.owes_attempt:
            return True
        if trainer.config.env_backend == "gymnasium":
            has_waited = self._clock.seconds("training") >= schedule.attempt_at_seconds
            schedule.owes_attempt = has_waited and training_return >= self.goal
        elif (
            steps >= schedule.device_evaluation_at_steps
            and self._clock.seconds("training") >= schedule.device_evaluation_at_seconds
        ):
            interval = min(DEVICE_EVALUATION_STEPS, int(DEVICE_EVALUATION_SHARE * steps))
            interval = max(interval, self._task.device_score_interval)
            schedule.device_evaluation_at_steps = (steps // interval + 1) * interval
            threshold = self.goal + schedule.margin
            schedule.owes_attempt = self._passes_on_device(trainer, steps, threshold)
        return schedule.owes_attempt

    def _passes_on_device(self, trainer: Trainer[Any], steps: int, threshold: float) -> bool:
        device, clock = trainer.resources.device, self._clock
        on_gpu, started = device is not None and not device.is_cpu, clock.seconds("testing")
        scores = partial(device_scores, trainer, trainer.policy(), steps=steps)
        with clock.during("testing"):
            # An episode's steps follow each other, so a GPU plays many no slower than a few.
            is_promising = on_gpu or float(np.mean(scores(FIRST_DEVICE_EPISODES))) >= threshold
            passes = is_promising and cautious_mean(scores(DEVICE_EPISODES)) >= threshold
        if on_gpu:
            rest = (clock.seconds("testing") - started) * (1 / GPU_EVALUATION_SHARE - 1)
            self.schedule.device_evaluation_at_seconds = clock.seconds("training") + rest
        return passes

    def may_beat_best(self, trainer: Trainer[Any], policy: Policy, steps: int) -> bool:
        """False only if the device's physics shows that it does not."""
        with self._clock.during("testing"):
            scores = device_scores(trainer, policy, self.episodes, steps)
        return not (scores and self.best) or float(np.mean(scores)) > self.best.mean

    def test(
        self,
        trainer: Trainer[Any],
        policy: Policy,
        steps: int,
        threshold: float | None,
        while_waiting: Waiting,
    ) -> StockScore | None:
        """None if it gave up on reaching `threshold`. `while_waiting` gets the scores so far."""
        started, schedule = self._clock.seconds("testing"), self.schedule
        with self._clock.during("testing"):
            played = self._play_with_room(trainer, policy, threshold, while_waiting)
            stock_seconds = self._clock.seconds("testing") - started
            on_device = device_scores(trainer, policy, self.episodes, steps)
        self._step_seconds = stock_seconds / sum(episode.length for episode in played)

        cost, now = self._clock.seconds("testing") - started, self._clock.seconds("training")
        schedule.routine_at_seconds = now + max(ROUTINE_SECONDS, cost / ROUTINE_SHARE)
        schedule.attempt_at_seconds, schedule.owes_attempt = now + 2 * cost, False
        scores = [episode.score for episode in played]
        mean = float(np.mean(scores))
        device_mean = float(np.mean(on_device)) if on_device else None
        if threshold == self.goal and device_mean is not None:
            # Where the device flatters a policy, it must show more before the next attempt.
            schedule.margin = max(schedule.margin, min(2 * schedule.margin, device_mean - mean))
        if len(scores) < self.episodes:
            return None
        if not self._has_remarked_on_cuts and (remark := cut_remark(played)):
            self._has_remarked_on_cuts = True
            self._note(remark, True)
        if (kind := trainer.resources.device_env) and kind.is_compiled:
            self._warn_of_gap(scores, on_device)
        std, seconds = float(np.std(scores)), self._clock.active_seconds
        cut = sum(episode.was_cut for episode in played)
        allowance = OUTGROWN_ALLOWANCE if trainer.outgrows_tests else 0.0
        score = StockScore(mean, std, len(scores), steps, seconds, device_mean, cut, allowance)
        self.scores += (score,)
        return score

    def _warn_of_gap(self, scores: list[float], on_device: list[float]) -> None:
        """A trained policy reaches states that the check before training did not."""
        if not self._has_warned_of_gap and are_apart(scores, on_device):
            self._has_warned_of_gap = True
            gap = (
                f"{np.mean(on_device):.4g} in the compiled env, but {np.mean(scores):.4g} in Python"
            )
            advice = "To train on the Python env, add --set env_backend=gymnasium"
            self._note(f"The policy scores {gap}. {advice}", True)

    def _play_with_room(
        self,
        trainer: Trainer[Any],
        policy: Policy,
        threshold: float | None,
        while_waiting: Waiting,
    ) -> list[EpisodeResult]:
        """A simulator or a robot may take only one client, and then training has to let go."""
        play = partial(self._play, policy, threshold, while_waiting)
        if not self._tests_alone:
            try:
                return play()
            except EnvUnavailable as refusal:
                self._tests_alone = True
                self._note(f"Training's envs are closed for each test, because {refusal}", False)
        trainer.resources.close_envs()
        played = play()
        self._players.wait_until_envs_are_closed()
        return played

    def _play(
        self, policy: Policy, threshold: float | None, while_waiting: Waiting
    ) -> list[EpisodeResult]:
        seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + self.episodes)
        played: list[EpisodeResult] = []
        episodes = self._players.play(
            policy, self._facts, seeds, lambda: while_waiting([each.score for each in played])
        )
        self._played = 0
        try:
            with closing(episodes):
                for episode in episodes:
                    played.append(episode)
                    self._played = len(played)
                    scores = [each.score for each in played]
                    if threshold is not None and _is_out_of_reach(threshold, scores, self.episodes):
                        break
        finally:
            self._played = None
        return played


def _is_out_of_reach(threshold: float, scores: list[float], episodes: int) -> bool:
    """Would the mean miss it even if every episode left equalled the best so far?"""
    best_total = sum(scores) + (episodes - len(scores)) * max(scores)
    return len(scores) in MAY_GIVE_UP and best_total < threshold * episodes
