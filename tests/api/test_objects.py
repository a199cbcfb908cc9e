"""Envs and torsos that are Python objects."""

import threading
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from helpers import BRIEF, last, training_returns
from torch import nn
from toy_envs import Panel

import walker_tui
from walker_tui.api.objects import Objects
from walker_tui.cli import main
from walker_tui.engine.saved_policy import code_of_runs
from walker_tui.errors import InputError

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_stock_tests")]


class Fixed(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    is_closed = False

    def __init__(self, prize=1, extra=None):
        self.prize, self.extra = prize, extra

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, self.prize, True, False, {}

    def close(self):
        self.is_closed = True


def local_class():
    class Local(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Discrete(2)

        def reset(self, seed=None, options=None):
            return 0, {}

        def step(self, action):
            return 0, 4, True, False, {}

    return Local


@pytest.mark.parametrize(
    "form", [lambda kind: kind, partial, lambda kind: kind()], ids=["class", "factory", "instance"]
)
def test_it_trains_in_workers_and_is_remembered_only_by_this_process(form):
    env = form(local_class())
    assert (
        walker_tui.train(env=env, run_dir="run", **BRIEF | {"vector": "async"})["best_score"] == 4
    )
    assert walker_tui.load_policy("run").make_env().step(0)[1] == 4
    assert walker_tui.train(resume="run", steps=288, vector="sync")["steps"] == 288
    code_of_runs.clear()
    with pytest.raises(
        InputError, match="'Local' was an object in a Python program: pass it again"
    ):
        walker_tui.train(resume="run", steps=384)
    assert walker_tui.train(resume="run", steps=384, env=env)["steps"] == 384


def test_an_instance_that_cannot_be_copied_plays_itself_and_stays_open():
    env = Fixed(3, threading.Lock())
    summary = walker_tui.train(env=env, steps=128, update_interval=64, backend="torch")
    assert (summary["best_score"], env.is_closed) == (3, False)


def test_a_stock_instance_goes_by_its_id_unless_it_was_changed():
    stock = gymnasium.make("CartPole-v1", max_episode_steps=7, render_mode="rgb_array")
    assert Objects().named({"env": stock}) == {
        "env": "CartPole-v1",
        "env_kwargs": {"max_episode_steps": 7},
    }
    stock.unwrapped.theta_threshold_radians = 0
    assert walker_tui.train(env=stock, **BRIEF)["best_score"] == 1


@pytest.mark.parametrize(
    ("env", "words"),
    [
        (3, "env is a int"),
        (lambda: 3, r"gave 3 \(int\)"),
        (gymnasium.make_vec("CartPole-v1"), "num_envs makes"),
    ],
)
def test_anything_else_is_refused(env, words):
    with pytest.raises(InputError, match=words):
        walker_tui.train(env=env)


def features(space):
    frozen = nn.Linear(space.shape[0], 8).requires_grad_(False)
    return nn.Sequential(frozen, nn.Tanh(), nn.Dropout(), nn.Linear(8, 8))


def test_a_torso_learns_on_torch_and_must_be_given_again(capsys):
    settings = {
        "steps": 12_000,
        "update_interval": 512,
        "lr": 0.005,
        "weight_decay": 1e-3,
        "vector": "sync",
    }
    extractor = {"features_extractor_class": partial(features)}
    summary = walker_tui.train(settings, env=Panel, policy_kwargs=extractor, run_dir="run")
    assert summary["backend"] == "torch" and np.mean(training_returns("run")[-500:]) > 5.7
    first, now = (
        walker_tui.load_policy("run/history/step-0.safetensors").weights,
        last("run").tensors,
    )
    unchanged = {name for name in first if (first[name] == now[f"weights.{name}"]).all()}
    assert unchanged == {
        f"{n}.module.0.{part}" for n in ("actor", "critic") for part in ("weight", "bias")
    }
    assert main(["export", "run"]) == 2 and "cannot be written as ONNX" in capsys.readouterr().err

    code_of_runs.clear()
    with pytest.raises(InputError, match="torso 'features' was an object"):
        walker_tui.load_policy("run")
    policy = walker_tui.load_policy("run", torso=partial(features))
    assert policy.predict(np.float32([1]))[0]["switches"].tolist() == [1, 1]


def test_rainbow_takes_a_module_with_its_weights():
    module = nn.Linear(4, 5)
    walker_tui.train(
        env="CartPole-v1",
        algorithm="rainbow",
        torso=module,
        run_dir="run",
        learning_starts=50,
        **BRIEF,
    )
    first = walker_tui.load_policy("run/history/step-0.safetensors").weights["q.module.weight"]
    assert torch.equal(torch.tensor(first), module.weight)
    assert (last("run").tensors["weights.q.module.weight"] != first).any()


@pytest.mark.parametrize(
    ("backend", "words"),
    [
        ("opencl", "a torso of your own needs torch"),
        ("torch", r"fails on observations of shape \(4,\)"),
    ],
)
def test_a_torso_that_cannot_run_is_refused(backend, words):
    with pytest.raises(InputError, match=words):
        walker_tui.train(env="CartPole-v1", torso=nn.Linear(9, 5), backend=backend)
