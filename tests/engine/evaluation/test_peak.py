"""In a run that peaks and then declines, `best` is the peak."""

import numpy as np
import pytest
from helpers import control_for

import walker_tui
from walker_tui.algorithms.ppo.host_trainer import HostTrainer
from walker_tui.engine.evaluation.peak import Stretch
from walker_tui.envs.transition import Episode
from walker_tui.runs.commands import Command

pytestmark = pytest.mark.usefixtures("short_stock_tests")

INTERVAL = 256
SETTINGS = {"env": "toy_envs:Lever-v0", "vector": "sync", "compute_chain": "torch", "lr": 1e-9}
SETTINGS |= {"num_envs": 2, "update_interval": INTERVAL, "steps": 8 * INTERVAL}
# After each update, by how much the policy prefers the action that pays.
PREFERENCES = [-1, -0.5, 9, -9, -9, -9, -9, -9]


@pytest.mark.parametrize("stop_after", [None, 2, 5])
@pytest.mark.slow
def test_a_peak_of_one_update_is_kept_with_or_without_a_stop(monkeypatch, stop_after):
    control, iterate = control_for(SETTINGS), HostTrainer.iterate

    def scripted(trainer, number, budget_used):
        iteration = iterate(trainer, number, budget_used)
        bias = max(name for name in trainer.weights if name.startswith("actor") and "bias" in name)
        trainer.weights = trainer.weights | {bias: np.float32([0, PREFERENCES[number]])}
        trainer.model.set_weights(trainer.weights)
        if number == stop_after:
            control.send(Command("stop"))
        return iteration

    monkeypatch.setattr(HostTrainer, "iterate", scripted)
    summary = control.start().result()
    if stop_after:
        summary = walker_tui.train(resume="run", env=SETTINGS["env"])
    assert [score["mean"] for score in summary["stock_scores"]] == [0, 10]
    assert summary["best_steps"] == 3 * INTERVAL
    assert walker_tui.load_policy("run").predict(0)[0] == 1


def test_noise_is_no_decline():
    def stretch(*scores):
        return Stretch().with_episodes([Episode(score, 1) for score in scores * 10])

    assert not stretch(0, 18).is_clearly_below(stretch(2, 20))
    assert stretch(0, 2).is_clearly_below(stretch(2, 4))
