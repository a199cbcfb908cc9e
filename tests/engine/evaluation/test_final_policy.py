"""Which of the late policies gets a run's last stock test."""

from pathlib import Path

import numpy as np
import pytest
from helpers import same_tensors

import walker_tui
from walker_tui.config.schema import Config
from walker_tui.engine.clock import Clock
from walker_tui.engine.evaluation import device_scores
from walker_tui.engine.evaluation.device_scores import CANDIDATE_LEAST_STEPS, FinalCandidates
from walker_tui.engine.evaluation.stock_players import StockPlayers
from walker_tui.engine.run.saver import steps_of
from walker_tui.envs.transition import Episode
from walker_tui.runs.checkpoint import read_checkpoint


class Candidate:
    """A trainer whose policy has these scores on the device, over and over."""

    def __init__(self, *scores, env_backend="opencl"):
        self.config, self._scores, self.was_scored = Config(env_backend=env_backend), scores, False

    def policy(self):
        return None

    def evaluate_on_device(self, policy, count, seed):
        self.was_scored = True
        return [Episode(score, 1) for score in np.resize(self._scores, count)]


@pytest.fixture
def candidates():
    return FinalCandidates(Clock())


def test_the_best_candidate_is_the_steadiest_late_policy(candidates):
    def is_best(share, *scores):
        return candidates.is_best_so_far(Candidate(*scores), CANDIDATE_LEAST_STEPS, share)

    assert not is_best(0.5, 340)
    assert is_best(0.7, 320)
    assert not is_best(0.8, *[328] * 98, 0, 0), "its mean is higher, but it falls"
    assert not is_best(0.9, 319), "it beats only the one before it"
    assert is_best(1.0, 321)


def test_candidates_are_spaced_out_and_the_last_policy_is_always_one(candidates):
    def is_scored(share):
        candidates.is_best_so_far(trainer := Candidate(300), CANDIDATE_LEAST_STEPS, share)
        return trainer.was_scored

    shares = [0.69, 0.7, 0.72, 0.73, 0.99, 0.999, 1.0]
    assert [*filter(is_scored, shares)] == [0.7, 0.73, 0.99, 1.0]


@pytest.mark.parametrize(
    ("env_backend", "steps"), [("opencl", CANDIDATE_LEAST_STEPS - 1), ("gymnasium", 10**9)]
)
def test_a_short_run_and_a_host_env_have_no_candidates(candidates, env_backend, steps):
    trainer = Candidate(300, env_backend=env_backend)
    assert not candidates.is_best_so_far(trainer, steps, 1.0) and not trainer.was_scored


@pytest.mark.usefixtures("short_stock_tests")
@pytest.mark.parametrize("best_update", [8, 10])
@pytest.mark.slow
def test_a_run_tests_and_keeps_its_best_candidate(monkeypatch, best_update):
    """The run has ten updates, and the last four give candidates."""
    interval, play, scored, played = 2048, StockPlayers.play, {}, []
    best_steps = best_update * interval

    def scripted_scores(trainer, policy, count, steps):
        scored[steps] = policy
        return [-abs(steps - best_steps)] * count

    def watched_play(players, policy, *arguments):
        played.append(policy)
        return play(players, policy, *arguments)

    monkeypatch.setattr(device_scores, "CANDIDATE_LEAST_STEPS", 0)
    monkeypatch.setattr(device_scores, "device_scores", scripted_scores)
    monkeypatch.setattr(StockPlayers, "play", watched_play)
    settings = {"num_envs": 32, "update_interval": interval, "steps": 10 * interval, "lr": 1e-5}
    summary = walker_tui.train(settings, env="CartPole-v1", run_dir="run")

    assert [steps // interval for steps in scored] == [7, 8, 9, 10]
    assert [score["steps"] for score in summary["stock_scores"]] == [best_steps]
    assert (summary["best_steps"], summary["steps"]) == (best_steps, 10 * interval)
    for policy in (*played, walker_tui.load_policy("run")):
        matches = [
            n for n, each in scored.items() if same_tensors(policy.tensors(), each.tensors())
        ]
        assert matches == [best_steps]
    assert len(played) == 1
    assert steps_of(read_checkpoint(Path("run/best.safetensors"))) == best_steps
    newest = walker_tui.load_policy("run/last.safetensors")
    assert same_tensors(newest.tensors(), scored[10 * interval].tensors())
