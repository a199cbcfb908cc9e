from functools import partial
from pathlib import Path

import gymnasium
import pytest
from helpers import BRIEF, last, training_returns

import walker_tui
from walker_tui.cli import main
from walker_tui.engine.saved_policy import code_of_runs
from walker_tui.errors import InputError

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_stock_tests")]

POLE = BRIEF | {"env": "CartPole-v1", "run_dir": "run"}
MODULE = """
import gymnasium, pathlib
pathlib.Path("ran").touch()

def shorten(env, steps): return gymnasium.wrappers.TimeLimit(env, steps)
"""


def test_training_tests_replay_and_make_env_all_have_them(capsys):
    Path("my.yaml").write_text(
        "wrappers:\n- TimeLimit: {max_episode_steps: 3}\n"
        "- gymnasium.wrappers.FrameStackObservation: {stack_size: 2}\n"
        "- ReshapeObservation: {shape: [8, 1]}"
    )
    summary = walker_tui.train("my.yaml", **POLE)
    assert (summary["env_backend"], summary["best_score"]) == ("gymnasium", 3)
    assert set(training_returns("run")) == {3}
    policy = walker_tui.load_policy("run")
    observation, _ = policy.make_env().reset(seed=0)
    assert observation.shape == (8, 1) and policy.predict(observation)[0] in (0, 1)
    assert main(["replay", "run", "--no-ui", "--episodes=1"]) == 0
    assert "in 3 steps" in capsys.readouterr().out
    with pytest.raises(InputError, match="wrappers cannot change"):
        walker_tui.train(resume="run", wrappers=[])


def test_a_file_or_a_checkpoint_runs_no_wrapper_until_it_is_trusted(capsys):
    Path("cutting.py").write_text(MODULE)
    Path("my.yaml").write_text("wrappers: {cutting.shorten: {steps: 2}}")
    with pytest.raises(InputError, match=r"add --trust cutting\.shorten"):
        walker_tui.train("my.yaml", **POLE)
    assert not Path("ran").exists()
    assert walker_tui.train("my.yaml", trust="cutting.shorten", **POLE)["best_score"] == 2

    code_of_runs.clear()  # as in another process
    for command in (["eval", "run"], ["replay", "run"], ["train", "--resume=run", "--steps=300"]):
        assert main(command) == 2
        assert "--trust cutting.shorten" in capsys.readouterr().err
        assert main([*command, "--trust=cutting.shorten"]) == 0


def test_python_may_pass_any_callable_and_changed_rewards_have_no_threshold():
    doubling = partial(gymnasium.wrappers.TransformReward, func=lambda reward: 2 * reward)
    wrappers = [(gymnasium.wrappers.TimeLimit, {"max_episode_steps": 3}), doubling]
    assert walker_tui.train(wrappers=wrappers, **POLE)["best_score"] == 6
    assert '"solved_score":null' in Path("run/live_stats.json").read_text()
    code_of_runs.clear()
    with pytest.raises(InputError, match="'TransformReward' was an object in a Python program"):
        walker_tui.load_policy("run").make_env()
    env = walker_tui.load_policy("run", wrappers=wrappers).make_env()
    env.reset()
    assert env.step(0)[1] == 2


@pytest.mark.parametrize(
    ("wrappers", "words"),
    [
        ("FrameStackObservatio", "the nearest is FrameStackObservation"),
        ("gymnasium.wrappers.rendering.os.system", "Gymnasium has no wrapper 'system'"),
        ("NormalizeObservation", "Use normalise_observations"),
        ([{"RecordVideo": {"video_folder": "v"}}], "training draws nothing"),
        ("FrameStackObservation", "stack_size"),
        ([3], "each entry should be a name"),
    ],
)
def test_what_cannot_be_used_is_refused_before_anything_is_written(wrappers, words):
    with pytest.raises(InputError, match=words):
        walker_tui.train(wrappers=wrappers, **POLE)
    assert list(Path().iterdir()) == []


def test_a_factory_may_not_hide_statistics_either():
    with pytest.raises(InputError, match=r"Use reward\.normalise"):
        walker_tui.train(
            env=lambda: gymnasium.wrappers.NormalizeReward(gymnasium.make("CartPole-v1"))
        )


def test_a_new_run_from_its_weights_keeps_them_and_loading_checks_them():
    walker_tui.train(wrappers=(gymnasium.wrappers.TimeLimit, {"max_episode_steps": 3}), **POLE)
    assert walker_tui.train(start_from="run", **POLE | {"run_dir": "new"})["best_score"] == 3
    with pytest.raises(InputError, match="not trained inside the wrapper ClipAction"):
        walker_tui.load_policy("run", wrappers=["ClipAction"])


@pytest.mark.exhaustive
def test_several_seeds_go_on_once_their_wrapper_is_trusted():
    Path("cutting.py").write_text(MODULE)
    flags = ["--env=CartPole-v1", "--seeds=1", "--backend=torch", "--set=update_interval=64"]
    wrapper = "--set=wrappers=[{cutting.shorten: {steps: 2}}]"
    assert main(["train", *flags, wrapper, "--steps=64", "--run-dir=many"]) == 0
    assert main(["train", *flags, "--trust=cutting.shorten", "--steps=128", "--resume=many"]) == 0
    assert last("many/seed-1").progress["counts"]["steps"] == 128
