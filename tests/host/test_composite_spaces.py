"""Actions of several parts, and observations with parts that cannot be used."""

import logging
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from gymnasium import spaces
from helpers import BRIEF, training_returns
from toy_envs import Panel, Spaces

import walker_tui
from walker_tui.cli import main
from walker_tui.errors import InputError

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_stock_tests")]


def train_on(seen, actions):
    limit = {"max_episode_steps": 5}
    return walker_tui.train(
        env=lambda: Spaces(seen, actions), env_kwargs=limit, run_dir="run", **BRIEF
    )


def leaves(action):
    if not isinstance(action, dict | tuple):
        return [action]
    return [
        leaf
        for part in (action.values() if isinstance(action, dict) else action)
        for leaf in leaves(part)
    ]


@pytest.mark.parametrize(
    ("actions", "outputs"),
    [
        (spaces.MultiDiscrete([[3, 2], [1, 4]], start=[[0, -5], [2, 2]]), ["action"]),
        (spaces.MultiBinary(4), ["action"]),
        (
            spaces.Dict(a=spaces.Box(0, 9, (2,), np.int32), b=spaces.Box(-1, 1, (1, 2))),
            ["action.a", "action.b"],
        ),
        (
            spaces.Tuple([spaces.Box(-2, 2, (1,)), spaces.Discrete(3, start=4)]),
            ["action.0", "action.1"],
        ),
    ],
)
def test_the_env_predict_and_onnx_get_the_same_form(actions, outputs):
    seen = spaces.Box(-1, 1, (3,))
    assert train_on(seen, actions)["best_score"] == 5
    policy, batch = walker_tui.load_policy("run"), np.float32([seen.sample() for _ in range(7)])
    assert all(
        actions.contains(policy.predict(batch[0], deterministic=d)[0]) for d in (True, False)
    )
    assert main(["export", "run", "-o", "run.onnx"]) == 0
    exported = onnxruntime.InferenceSession("run.onnx").run(outputs, {"obs": batch})
    for theirs, ours in zip(exported, leaves(policy.predict(batch)[0]), strict=True):
        assert theirs.shape == ours.shape and theirs == pytest.approx(ours, abs=1e-5)


def test_every_part_is_learned_on_the_device_within_its_mask():
    settings = {"steps": 12_000, "update_interval": 512, "lr": 0.005, "vector": "sync"}
    summary = walker_tui.train(settings, env=Panel, run_dir="run")
    assert (summary["backend"], summary["validation"]) == ("opencl", "passed")
    returns = training_returns("run")
    assert np.mean(returns[:500]) < 3.5 and np.mean(returns[-500:]) > 5.7

    policy, up = walker_tui.load_policy("run"), np.float32([[1]])
    only_first = np.array([[1, 0, 0, *[1] * 8]], bool)
    assert policy.predict(up, action_masks=Panel().action_masks())[0]["dials"].tolist() == [[2, 0]]
    assert policy.predict(up, action_masks=only_first)[0]["dials"].tolist() == [[1, 0]]
    with pytest.raises(InputError, match="11 entries, and a legal one for each choice"):
        policy.predict(up, action_masks=[0, 0, 0, *[1] * 8])
    assert main(["export", "run", "--masked", "-o", "run.onnx"]) == 0
    session = onnxruntime.InferenceSession("run.onnx")
    assert session.run(["action.dials"], {"obs": up, "action_mask": only_first})[0].tolist() == [
        [1, 0]
    ]


def test_a_choice_with_no_legal_option_is_refused():
    class Stuck(Panel):
        def action_masks(self):
            return [0, 0, 0, *[1] * 8]

    with pytest.raises(InputError, match="leaves no legal action"):
        walker_tui.train(env=Stuck)


def test_rainbow_says_what_the_actions_are():
    with pytest.raises(InputError, match=r"needs Discrete actions, .* choices among \[3, 2\]"):
        walker_tui.train(env=Panel, algorithm="rainbow")
    assert list(Path().iterdir()) == []


def test_a_part_that_cannot_be_flattened_is_left_out_with_a_note(caplog):
    seen = spaces.Tuple([spaces.Sequence(spaces.Discrete(2)), spaces.Discrete(3)])
    with caplog.at_level(logging.INFO, "walker_tui"):
        train_on(seen, spaces.Discrete(2))
    assert "The observation[0] is left out, because a Sequence" in caplog.text
    policy = walker_tui.load_policy("run")
    assert policy.observations.size == 3 and policy.predict(seen.sample())[0] in (0, 1)
