"""A3C's shared optimiser, and what becomes of a worker that dies or sticks."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from helpers import last, read_json, training_returns

import walker_tui
from walker_tui import children
from walker_tui.algorithms.ppo.a3c import trainer
from walker_tui.algorithms.ppo.a3c.shared import SharedModel
from walker_tui.cli import main
from walker_tui.errors import WalkerError
from walker_tui.networks.description import Architecture
from walker_tui.networks.in_torch import TorchModel, from_numpy
from walker_tui.networks.initialisation import uniform_weights
from walker_tui.networks.optimiser import ModelState, OptimiserSettings
from walker_tui.networks.policy_heads import GaussianHead
from walker_tui.networks.torsos import mlp

pytestmark = pytest.mark.usefixtures("short_stock_tests")

POLE = {"algorithm": "a3c", "env": "CartPole-v1", "workers": 2}


def test_steps_through_two_mappings_add_up_to_torchs_adam():
    architecture = Architecture((mlp("actor", 3, (5,), 2, "tanh"),), GaussianHead(2))
    random, twin = np.random.default_rng(0), TorchModel(architecture)
    first, second = (SharedModel(architecture, Path("model")) for _ in range(2))
    for model in (first, twin):
        model.load(ModelState.fresh(uniform_weights(architecture, np.random.default_rng(1))))
    settings = OptimiserSettings(0.1, max_grad_norm=2.0, head_floor=-0.05)
    for size, model in zip((0.01, 5, 0.1, 1), (first, second, second, first), strict=True):
        shapes = architecture.shapes().items()
        gradients = {name: size * random.random(shape, np.float32) for name, shape in shapes}
        model.step(gradients, settings)
        twin.step(from_numpy(gradients), settings)
    ours, theirs = second.state(), twin.state()
    assert ours.adam_steps == 4 and (ours.weights["log_std"] == np.float32(-0.05)).all()
    for name, tensor in (theirs.optimiser_tensors() | theirs.weights).items():
        assert (ours.optimiser_tensors() | ours.weights)[name] == pytest.approx(tensor, rel=1e-4)


def signalling_a_worker(monkeypatch, number):
    """A callback that signals one of them, once."""
    workers, signalled = [], []

    def remembered(*arguments):
        workers.append(children.RestartingChild(*arguments))
        return workers[-1]

    def callback(snapshot):
        if not signalled:
            signalled.append(workers[0]._child._process.pid)
            os.kill(signalled[0], number)

    monkeypatch.setattr(trainer, "RestartingChild", remembered)
    return callback


@pytest.mark.slow
def test_it_learns_and_resumes_though_a_worker_is_killed(monkeypatch):
    callback = signalling_a_worker(monkeypatch, signal.SIGKILL)
    summary = walker_tui.train(POLE | {"steps": "60k"}, run_dir="run", callback=callback)
    assert (summary["backend"], summary["validation"]) == ("opencl", "passed")
    assert any("was killed" in warning for warning in summary["warnings"])
    returns = training_returns("run")
    assert np.mean(returns[:10]) < 50 < np.mean(returns[-10:])

    steps = last("run").tensors["adam.steps"]
    assert main(["train", "--resume", "run", "--steps=70k", "--set=workers=1", "--no-ui"]) == 0
    assert last("run").tensors["adam.steps"] > steps


@pytest.mark.slow
def test_the_others_go_on_without_a_stuck_worker_until_it_is_reported(monkeypatch):
    stop, counts = signalling_a_worker(monkeypatch, signal.SIGSTOP), []

    def callback(snapshot):
        stop(snapshot)
        counts.append(snapshot.steps)
        if len(counts) == 10:  # far more than the reports that were on their way
            monkeypatch.setattr(trainer, "awake_seconds", lambda: 1e12)

    with pytest.raises(WalkerError, match="worker 1 has not answered"):
        walker_tui.train(POLE | {"steps": "1G"}, run_dir="run", callback=callback)
    assert counts[-1] > counts[5] and read_json("run/summary.json")["state"] == "failed"
    assert last("run").progress["counts"]["steps"] >= counts[-1]
