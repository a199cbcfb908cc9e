"""For an env whose score is computed exactly, without playing any episode."""

from typing import Any

from walker_tui.engine.evaluation.evaluator import ROUTINE_SECONDS, Evaluator, Waiting
from walker_tui.engine.policy import Policy
from walker_tui.engine.training.trainer import Trainer
from walker_tui.plugins.task import ExactScore
from walker_tui.runs.snapshot import StockScore

LOOK_SHARE = 0.02  # of the steps so far, between two looks at whether the goal is met


class ExactEvaluator(Evaluator):
    is_exact = True

    def __init__(self, exact: ExactScore, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._exact = exact

    def seconds_of_tests_left(self, training_seconds: float, episode_length: float) -> float:
        return 0.0

    def may_meet_goal(self, trainer: Trainer[Any], steps: int, training_return: float) -> bool:
        if (
            self.goal is None
            or self.goal_is_met
            or steps < self.schedule.device_evaluation_at_steps
        ):
            return False
        self.schedule.device_evaluation_at_steps = int(steps * (1 + LOOK_SHARE))
        return self._score(trainer.policy(), steps).reaches(self.goal)

    def _score(self, policy: Policy, steps: int) -> StockScore:
        with self._clock.during("testing"):
            value = self._exact.of(policy)
        seconds = self._clock.active_seconds
        return StockScore(value, 0.0, 0, steps, seconds, None, measure=self._exact.name)

    def test(
        self,
        trainer: Trainer[Any],
        policy: Policy,
        steps: int,
        threshold: float | None,
        while_waiting: Waiting,
    ) -> StockScore:
        self.schedule.routine_at_seconds = self._clock.seconds("training") + ROUTINE_SECONDS
        self.scores += (self._score(policy, steps),)
        return self.scores[-1]
