"""When a stock test is played, and what comes of it."""

from types import SimpleNamespace

import pytest
from helpers import on_device

from walker_tui.config.schema import Config
from walker_tui.engine.clock import Clock
from walker_tui.engine.evaluation.episodes import EpisodeResult
from walker_tui.engine.evaluation.evaluator import DEVICE_EVALUATION_STEPS, Evaluator
from walker_tui.envs.transition import Episode


class Players:
    """A policy here is the list of its stock scores."""

    def __init__(self):
        self.played, self.count = 0, 1

    def play(self, policy, facts, seeds, while_waiting):
        self.played = 0
        for score in policy:
            self.played += 1
            yield EpisodeResult(score, 1, "terminated", None)


def trainer(device_score=320.0, is_cpu=True):
    return SimpleNamespace(
        config=Config(env_backend="opencl"),
        evaluate_on_device=lambda policy, count, seed: [Episode(device_score, 1)] * count,
        policy=lambda: None,
        outgrows_tests=False,
        resources=SimpleNamespace(device=SimpleNamespace(is_cpu=is_cpu), device_env=None),
    )


@pytest.fixture
def players():
    return Players()


@pytest.fixture
def evaluator(players):
    return Evaluator(Clock(), on_device().facts, None, players, print)


def test_only_stock_episodes_solve(evaluator):
    score = evaluator.test(trainer(device_score=350), [299.0] * 100, 1, None, print)
    assert (score.mean, score.device_mean, evaluator.solved) == (299, 350, None)


def test_a_worse_policy_never_becomes_best(evaluator):
    for steps, mean in enumerate([305.0, 320.0, 310.0]):
        evaluator.test(trainer(), [mean] * 100, steps, None, print)
    assert (evaluator.solved.steps, evaluator.best.steps) == (0, 1)


def test_a_hopeless_test_is_abandoned_and_gives_no_score(evaluator, players):
    assert evaluator.test(trainer(), [310.0, -100.0] * 50, 1, 300, print) is None
    assert (players.played, evaluator.best) == (10, None)
    assert evaluator.test(trainer(), [-100.0] * 2 + [320.0] * 98, 2, 300, print).episodes == 100


def test_a_cheap_env_is_looked_at_often_enough_to_tell_seeds_apart(players):
    evaluator = Evaluator(Clock(), on_device("CartPole-v1").facts, None, players, print)
    learning = ((trainer(500 * (steps >= 140_000)), steps, 0) for steps in range(0, 10**6, 2000))
    assert next(each[1] for each in learning if evaluator.may_meet_goal(*each)) <= 148_000


def test_the_time_left_counts_the_tests(evaluator):
    def tests_left(training_seconds):
        return evaluator.seconds_of_tests_left(training_seconds, 1)

    assert tests_left(0) == tests_left(30) > 0
    assert tests_left(150) == pytest.approx(3 * tests_left(0))


def test_the_device_score_needs_a_margin_which_a_failed_test_widens(evaluator):
    assert not evaluator.may_meet_goal(trainer(device_score=301), DEVICE_EVALUATION_STEPS, 0)
    assert evaluator.may_meet_goal(trainer(device_score=307), 2 * DEVICE_EVALUATION_STEPS, 0)
    evaluator.test(trainer(device_score=307), [280.0] * 100, 1, 300, print)
    assert not evaluator.may_meet_goal(trainer(device_score=307), 3 * DEVICE_EVALUATION_STEPS, 0)


@pytest.mark.parametrize(("is_cpu", "evaluations"), [(True, 12), (False, 4)])
def test_a_gpu_evaluates_for_a_share_of_the_time(monkeypatch, players, is_cpu, evaluations):
    """Each evaluation takes a second, and so does the training between two chances."""
    now, evaluated_at = [0.0], []
    monkeypatch.setattr("walker_tui.engine.clock.awake_seconds", lambda: now[0])

    def evaluate(policy, count, seed):
        now[0] += 1
        evaluated_at.append(now[0])
        return [Episode(0.0, 1)] * count

    clock, poor = Clock(), trainer(is_cpu=is_cpu)
    poor.evaluate_on_device = evaluate
    evaluator = Evaluator(clock, on_device().facts, None, players, print)
    with clock.during("training"):
        for chance in range(1, 13):
            now[0] += 1
            assert not evaluator.may_meet_goal(poor, chance * DEVICE_EVALUATION_STEPS, 0.0)
    assert len(evaluated_at) == evaluations
