from dataclasses import dataclass

import numpy as np
import pytest
from helpers import on_device, opened

from walker_tui.checks.shaping import check_shaping
from walker_tui.config.request import Request, from_values
from walker_tui.engine.training.backends import BackendChain
from walker_tui.envs.shaping import Shaping
from walker_tui.host.making import describe
from walker_tui.tasks.cartpole import CartPoleTask
from walker_tui.tasks.walker.shaping import WalkerShaping


@pytest.mark.parametrize("env", ["BipedalWalker-v3", "CartPole-v1"])
def test_the_kernel_shapes_as_the_host_does(any_device, env):
    assert [finding.passed for finding in check_shaping(any_device, on_device(env))] == [True, True]


def test_a_kernel_that_drops_a_term_is_caught(device, monkeypatch, tmp_path):
    source = WalkerShaping.kernel_file.read_text()
    (tmp_path / "shaping.cl").write_text(source.replace("shaping.metre_cost", "0.0f"))
    monkeypatch.setattr(WalkerShaping, "kernel_file", tmp_path / "shaping.cl")
    assert [finding.passed for finding in check_shaping(device, on_device())] == [False, True]


def test_a_shaping_without_a_kernel_is_still_applied_to_device_envs(monkeypatch):
    @dataclass(frozen=True)
    class Sevens(Shaping):
        def rewards(self, after):
            return np.full(after.reward.shape, 7, np.float32)

    monkeypatch.setattr(CartPoleTask, "shaping", lambda *_: Sevens())
    request = Request(from_values({"env": "CartPole-v1", "env_backend": "opencl"}, "a test"))
    trainer = BackendChain(request, describe(request.recipe()), lambda _: opened()).first()
    trainer.iterate(0, 0.0)
    assert (trainer.learner.get_rollout().reward == 7).all()
