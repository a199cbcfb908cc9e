from types import SimpleNamespace

import pytest
from helpers import on_device

from walker_tui.config.schema import Config
from walker_tui.engine.progress import Clock
from walker_tui.engine.referee import SCREEN_EVERY_STEPS, Referee
from walker_tui.model.ppo import Episode


class Players:
    """A policy here is the list of its stock scores."""

    def warm_up(self, recipe):
        self.played = 0

    def play(self, policy, seeds, while_waiting):
        self.played = 0
        for score in policy:
            self.played += 1
            yield Episode(score, 1)


def trainer(on_device=320.0):
    return SimpleNamespace(
        config=Config(),
        equipment=SimpleNamespace(
            platform=SimpleNamespace(env_backend="opencl"),
            rehearsal=lambda policy, count, seed: [Episode(on_device, 1)] * count,
        ),
        policy=lambda: None,
    )


@pytest.fixture
def referee():
    return Referee(Clock(), on_device().facts, None, Players())


def test_only_stock_episodes_solve(referee):
    score = referee.test(trainer(on_device=350), [299.0] * 100, 1, None, print)
    assert (score.mean, score.device_mean, referee.solved) == (299, 350, None)


def test_a_worse_policy_never_becomes_best(referee):
    for steps, mean in enumerate([305.0, 320.0, 310.0]):
        referee.test(trainer(), [mean] * 100, steps, None, print)
    assert (referee.solved.steps, referee.best.steps) == (0, 1)


def test_a_hopeless_test_is_abandoned_and_gives_no_score(referee):
    assert referee.test(trainer(), [310.0, -100.0] * 50, 1, 300, print) is None
    assert (referee.players.played, referee.best) == (10, None)
    assert referee.test(trainer(), [-100.0] * 2 + [320.0] * 98, 2, 300, print).episodes == 100


def test_the_screen_wants_a_margin_which_a_failed_test_widens(referee):
    assert not referee.may_meet_goal(trainer(on_device=301), SCREEN_EVERY_STEPS, 0)
    assert referee.may_meet_goal(trainer(on_device=307), 2 * SCREEN_EVERY_STEPS, 0)
    referee.test(trainer(on_device=307), [280.0] * 100, 1, 300, print)
    assert not referee.may_meet_goal(trainer(on_device=307), 3 * SCREEN_EVERY_STEPS, 0)


def test_the_favourite_is_the_steadiest_late_policy(referee):
    def considers(scores, share):
        candidate = trainer()
        candidate.equipment.rehearsal = lambda *_: [Episode(score, 1) for score in scores]
        return referee.is_new_favourite(candidate, 10**7, share)

    assert not considers([340.0] * 100, 0.5)
    assert considers([320.0] * 100, 0.7)
    assert not considers([328.0] * 98 + [0.0] * 2, 0.8)
    assert considers([321.0] * 100, 1.0)
