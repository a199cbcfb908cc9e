"""Users' own envs: their spaces, masks and faults, in this process and in workers."""

import json
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import psutil
import pytest
import torch
import toy_envs
from gymnasium import spaces
from helpers import as_flags, last, play_episode, read_json, run_cli, training_returns
from toy_envs import NESTED

import walker_tui
from walker_tui.cli import main
from walker_tui.engine.saved_policy import read_policy
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError, WalkerError
from walker_tui.host.gymnasium_envs import GymnasiumEnvs

pytestmark = pytest.mark.usefixtures("short_stock_tests")


BRIEF = {"num_envs": 3, "update_interval": 96, "steps": 192, "compute_chain": "torch"}


def registered(observation_space, action_space):
    """By a function of this process alone, which the stock test's children must still find."""
    gymnasium.registry.pop("Spaces-v0", None)
    gymnasium.register(
        "Spaces-v0", lambda: toy_envs.Spaces(observation_space, action_space), max_episode_steps=5
    )
    return "Spaces-v0"


@pytest.mark.parametrize(
    ("seen", "actions", "raw_input"),
    [
        (NESTED, spaces.Box(-np.inf, np.inf, (2, 2)), False),
        (spaces.Discrete(5, start=2), spaces.Discrete(3, start=-1), True),
        (spaces.Box(0, 1, (2, 3)), spaces.Box(-3, 9, (2,), np.int32), True),
    ],
)
@pytest.mark.slow
def test_any_spaces_train_score_predict_and_export(seen, actions, raw_input):
    summary = walker_tui.train(BRIEF, env=registered(seen, actions), run_dir="run")
    assert summary["best_score"] == 5
    observation = seen.sample()
    action, _ = walker_tui.load_policy("run").predict(observation)
    assert actions.contains(action)
    assert main(["export", "run", "-o", "run.onnx"]) == 0
    batch = np.array([observation if raw_input else np.float32(spaces.flatten(seen, observation))])
    (exported,) = onnxruntime.InferenceSession("run.onnx").run(None, {"obs": batch})
    assert exported[0] == pytest.approx(action, abs=1e-5)


@pytest.mark.parametrize(
    ("seen", "actions", "name"),
    [
        (spaces.Discrete(2), spaces.Tuple([spaces.Text(3)]), "Text actions"),
        (spaces.Dict(a=spaces.Sequence(spaces.Discrete(2))), spaces.Discrete(2), "Sequence obs"),
    ],
)
def test_an_unsupported_space_is_refused_by_name(seen, actions, name):
    with pytest.raises(InputError, match=name):
        walker_tui.train(env=registered(seen, actions))
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("env", "vector"),
    [("Masked", "async"), ("MaskedByMethod", "sync")],
)
@pytest.mark.slow
def test_a_masked_env_learns_with_no_illegal_move(env, vector):
    assert (torch.ones(1500, 1500) @ torch.ones(1500, 1500)).max() == 1500  # starts torch's threads
    settings = {"steps": 8192, "update_interval": 512, "gamma": 0, "lr": 0.01, "vector": vector}
    earlier_children = set(psutil.Process().children())
    summary = walker_tui.train(settings, env=f"toy_envs:{env}-v0", run_dir="run")
    assert (summary["backend"], summary["validation"]) == ("opencl", "passed")
    returns = training_returns("run")
    # Over ten seeds, the untrained policy scores 4.4 to 5.1, and the trained one 9.8 to 10.
    assert np.mean(returns[:40]) < 7.5 < np.mean(returns[-40:])
    assert set(psutil.Process().children()) <= earlier_children

    policy, masks = walker_tui.load_policy("run"), np.eye(2, toy_envs.CHOICES, 77, dtype=bool)
    observations = np.zeros((2, 64), np.float32)
    for deterministic in (True, False):
        chosen, _ = policy.predict(observations, deterministic=deterministic, action_masks=masks)
        assert chosen.tolist() == [87, 88]
    assert main(["export", "run", "--masked", "-o", "run.onnx"]) == 0
    feed = {"obs": observations, "action_mask": masks}
    assert onnxruntime.InferenceSession("run.onnx").run(None, feed)[0].tolist() == [87, 88]


@pytest.mark.parametrize(
    ("fault", "vector", "cause"),
    [
        ("raise", "sync", r"ZeroDivisionError: the gearbox broke \(toy_envs.py, line"),
        ("raise", "async", "ZeroDivisionError: the gearbox broke"),
        ("exit", "async", "worker .* crashed.* status 7: last words"),
        ("no move", "sync", "no legal action"),
        ("short mask", "sync", "2 actions, but a mask of 1"),
    ],
)
@pytest.mark.slow
def test_a_failing_env_is_reported_and_the_run_is_saved(fault, vector, cause):
    env = {"env": "toy_envs:Fragile-v0", "env_kwargs": {"fault": fault}, "vector": vector}
    with pytest.raises(WalkerError, match=cause):
        walker_tui.train(BRIEF | env, run_dir="run")
    assert read_json("run/summary.json")["state"] == "failed"
    assert last("run").progress["counts"]["steps"] == 96


@pytest.mark.slow
def test_an_episode_with_no_time_limit_is_cut_in_a_test():
    walker_tui.train(BRIEF, env="toy_envs:Endless-v0", run_dir="run")
    policy = read_policy("run", "toy_envs:Endless-v0")
    assert play_episode(policy, 0)[1:3] == (10_000, "timed out")


@pytest.mark.slow
def test_a_module_is_imported_only_when_the_command_line_names_it(capsys):
    shutil.copy(toy_envs.__file__, "mine.py")
    with Path("mine.py").open("a") as file:
        file.write("open('imported', 'w').close()\n")
    flags = as_flags({"update_interval": 64, "steps": 64, "vector": "async"})
    done = run_cli("train", "--env=mine:Fragile-v0", "--run-dir=run", *flags, PYTHONSAFEPATH="1")
    assert (done.returncode, done.stderr) == (0, "")
    Path("imported").unlink()
    for command in (
        "eval run",
        "replay run",
        "train --resume run",
        "train --config run/config.yaml",
    ):
        assert main(command.split()) == 2
        assert "add --env mine:Fragile-v0" in capsys.readouterr().err
    assert not Path("imported").exists()
    done = run_cli("eval", "run", "--env=mine:Fragile-v0", "--episodes=2", "--json")
    assert json.loads(done.stdout)["endings"] == {"timed out": 2}
    done = run_cli("replay", "run", "--env=mine:Fragile-v0", "--video=none.mp4")
    assert done.returncode == 2 and "draws no frames" in done.stderr


def test_a_policy_is_refused_an_env_that_does_not_fit(tiny_run, capsys):
    assert main(["eval", str(tiny_run), "--env=CartPole-v1"]) == 2
    assert "24 observations and 4 continuous actions, but" in capsys.readouterr().err


def test_neighbouring_seeds_share_no_host_episodes():
    recipe = EnvRecipe("Pendulum-v1")
    starts = [GymnasiumEnvs(recipe, range(8), seed, None).observe() for seed in (1, 2)]
    assert len(np.unique(np.concatenate(starts), axis=0)) == 16
