"""PPO on pictures, in worker processes that play while it learns."""

import numpy as np
import pytest
from helpers import last
from toy_envs import Spot

import walker_tui
from walker_tui.algorithms.ppo.host_trainer import OverlappingTrainer

pytestmark = pytest.mark.usefixtures("short_stock_tests")


@pytest.mark.slow
def test_it_learns_from_rollouts_that_are_one_update_behind(monkeypatch):
    lags, learn_from = [], OverlappingTrainer._learn_from

    def watched(trainer, waiting, *arguments):
        lags.append(waiting.weights is not trainer.weights)
        return learn_from(trainer, waiting, *arguments)

    monkeypatch.setattr(OverlappingTrainer, "_learn_from", watched)
    settings = {"env": "toy_envs:Spot-v0", "env_backend": "gymnasium", "overlap": True, "lr": 3e-3}
    settings |= {"steps": 10_240, "update_interval": 512, "activation": "relu"}
    summary = walker_tui.train(settings, run_dir="run")
    assert (summary["backend"], summary["validation"]) == ("opencl", "passed")
    assert lags == [False] + [True] * 19

    env, policy = Spot(), walker_tui.load_policy("run")
    pictures, answers = zip(*((env.reset(seed=n)[0], env.answer) for n in range(100)), strict=True)
    assert np.mean(policy.predict(np.array(pictures))[0] == answers) > 0.6  # chance is 0.25
    assert policy.normaliser.variance.std() < 1e-6 < policy.normaliser.mean.std()


def test_a_stack_of_vectors_is_no_picture():
    settings = {
        "env": "LunarLander-v3",
        "steps": 8,
        "update_interval": 8,
        "num_envs": 1,
        "vector": "sync",
    }
    settings |= {
        "wrappers": [{"FrameStackObservation": {"stack_size": 8}}],
        "compute_chain": "torch",
    }
    walker_tui.train(settings, run_dir="run")
    assert last("run").config["torso"] == "dense"
    assert not walker_tui.load_policy("run").architecture.actor.torso.convolutions
