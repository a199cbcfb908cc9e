"""Both of our Atari envs are the stock game, and a run needs no flag."""

import sys

import gymnasium
import numpy as np
import pytest
from helpers import last, read_json

import walker_tui
from walker_tui.cli import main
from walker_tui.config.request import Request, checked, from_values
from walker_tui.config.stored_config import completed
from walker_tui.engine.data.env_groups import host_envs
from walker_tui.envs.recipe import EnvRecipe, WrapperCall
from walker_tui.host.gymnasium_envs import GymnasiumEnvs
from walker_tui.host.making import describe, make_env
from walker_tui.tasks.atari import Atari

GAME = "ALE/Breakout-v5"  # random play ends it within a few hundred steps
STEADY = {"repeat_action_probability": 0.0}


def test_a_scored_game_is_the_stock_game_with_its_sticky_actions():
    ours, stock = make_env(EnvRecipe(GAME)), gymnasium.make(GAME)
    assert ours.unwrapped.ale.getFloat("repeat_action_probability") == 0.25
    ours.reset(seed=3), stock.reset(seed=3)
    random, score, has_ended = np.random.default_rng(1), 0, False
    while not has_ended:
        action = random.integers(4)
        (_, *outcome, _), (_, *expected, _) = ours.step(action), stock.step(action)
        assert outcome == expected
        score, has_ended = score + outcome[0], outcome[1]
        assert has_ended or (ours.unwrapped.ale.getRAM() == stock.unwrapped.ale.getRAM()).all()
    assert score > 0


def test_the_vector_env_shows_the_same_pixels_and_rewards_through_a_reset():
    recipe = EnvRecipe("ALE/MsPacman-v5", STEADY)
    vector, single = host_envs(recipe, range(1), 1, 150), GymnasiumEnvs(recipe, range(1), 1, 150)
    assert not isinstance(vector, GymnasiumEnvs)
    assert (vector.observe() == single.observe()).all()
    steps = []
    for action in np.random.default_rng(0).integers(9, size=(150, 1)):
        steps.append(ours := vector.step(action))
        theirs = single.step(action)
        # At a time-out, they stop at different frames of the last four.
        assert ours.truncated or (ours.observation == theirs.observation).all()
        for name in ("reward", "score", "length", "terminated", "truncated"):
            assert (getattr(ours, name) == getattr(theirs, name)).all(), name
    assert steps[-1].truncated and max(step.reward for step in steps) > 1  # so none is clipped
    assert not steps[-1].observation[0, : 3 * 84 * 84].any() and vector.step(action).length == 1


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({"kwargs": {"obs_type": "ram"}}, (128,)),
        ({"kwargs": {"difficulty": 1}}, (4, 84, 84)),
        ({"wrappers": (WrapperCall("ClipReward", {"max_reward": 1}),)}, (4, 84, 84)),
    ],
)
def test_what_the_vector_env_cannot_do_is_played_one_by_one(options, shape):
    recipe = EnvRecipe(GAME, **options)
    assert isinstance(host_envs(recipe, range(1), 1, None), GymnasiumEnvs)
    assert describe(recipe).observations.parts[0].shape == shape


def test_a_missing_package_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert main(["train", "--env", GAME, "--no-ui"]) == 2
    assert "pip install ale-py opencv-python-headless" in capsys.readouterr().err


@pytest.mark.slow
def test_a_run_learns_from_clipped_rewards_and_scores_whole_games(monkeypatch):
    monkeypatch.setattr(Atari, "test_episodes", 2)
    settings = {"env": "ALE/SpaceInvaders-v5", "num_envs": 2, "update_interval": 256, "steps": 512}
    summary = walker_tui.train(settings, run_dir="run")
    assert (summary["backend"], summary["validation"]) == ("opencl", "passed")
    (score,) = read_json("run/summary.json")["stock_scores"]
    assert (score["episodes"], score["cut_episodes"]) == (2, 0)
    assert last("run").config["reward"]["clip"] == 1
    assert last("run").tensors["weights.convolution.0.weight"].shape[1] == 4

    policy = walker_tui.load_policy("run")
    env = policy.make_env("rgb_array")
    assert policy.predict(env.reset(seed=0)[0])[0] in env.action_space
    assert env.render().shape == (210, 160, 3)


def test_only_preprocessed_pictures_get_the_presets_convolutions():
    def config(**settings):
        return Request(from_values({"env": GAME, **settings}, "test")).config(host_physics=True)

    assert config().convolutions and config().hidden == config(memory=8).hidden == (128,)
    assert not config(env_kwargs={"obs_type": "ram"}).convolutions


def test_a_run_of_the_first_release_keeps_its_raw_pictures():
    recipe = checked(from_values(completed({"env": GAME}, {}), "test")).recipe()
    assert make_env(recipe).observation_space == gymnasium.make(GAME).observation_space
