"""`train --from`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import POLE, TINY, as_flags, last, read_json, untrained_policy

import walker_tui
from walker_tui.cli import main
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.host.making import describe
from walker_tui.runs.checkpoint import read_checkpoint
from walker_tui.tasks.walker.ids import CUSTOM_WALKER

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_stock_tests")]


def first_policy(run):
    return read_checkpoint(Path(run, "history/step-0.safetensors")).tensors


def differences(first, second):
    return {name for name in first if not np.array_equal(first[name], second[name])}


def test_a_new_run_on_another_env_begins_with_the_weights_and_fresh_noise(run_copy):
    changed = ["--env", CUSTOM_WALKER, "--set=env_kwargs.gravity=-5", "--seed=7", "--run-dir=new"]
    assert main(["train", "--from", str(run_copy), *changed, *as_flags(TINY)]) == 0
    source = read_checkpoint(run_copy / "best.safetensors")
    assert differences(first_policy("new"), source.tensors) == {"weights.log_std"}
    summary = read_json("new/summary.json")
    assert (summary["env"], summary["env_backend"]) == (CUSTOM_WALKER, "opencl")
    assert summary["steps"] == TINY["steps"] and summary["run_id"] != source.progress["run_id"]
    assert last("new").config["start_from"] == str(run_copy / "best.safetensors")


def test_it_resumes_without_the_checkpoint_that_it_began_with(run_copy):
    walker_tui.train(TINY, start_from=run_copy, run_dir="new")
    run_copy.rename("gone")
    assert walker_tui.train(resume="new", steps=12_288, start_from=run_copy)["steps"] == 12_288


def test_the_critic_follows_a_change_of_the_rewards_scale(tiny_run):
    walker_tui.train(TINY, start_from=tiny_run, run_dir="new", reward={"scale": 0.4})
    before = read_checkpoint(tiny_run / "best.safetensors").tensors["weights.critic.2.weight"]
    assert first_policy("new")["weights.critic.2.weight"] == pytest.approx(4 * before)


@pytest.mark.parametrize("name", ["laser", "rainbow", "connect-four"])
def test_the_env_and_the_networks_are_the_checkpoints_unless_another_env_is_named(name):
    source = Path(__file__).parents[2] / "fixtures/released/runs" / name / "last.safetensors"
    small = {"steps": 64, "num_envs": 4, "update_interval": 64, "backend": "torch"}
    walker_tui.train(start_from=source, run_dir="new", **small)
    stored, now = read_checkpoint(source), last("new").config
    for key in ("env", "env_kwargs", "algorithm", "hidden", "laser_activate_after"):
        assert now[key] == stored.config[key]
    assert differences(first_policy("new"), stored.tensors) <= {"weights.log_std"}


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (POLE, "the policy has 24 observations and 4 continuous actions, but CartPole-v1 has 4"),
        ({"hidden": 32}, r"hidden is \[32, 32\], but the networks in .* have \[64, 64\]"),
        ({"start_from": "nowhere"}, "start_from: nowhere: no such file"),
    ],
)
def test_what_does_not_fit_is_refused_before_anything_is_written(tiny_run, settings, complaint):
    with pytest.raises(InputError, match=complaint):
        walker_tui.train(run_dir="new", **{"start_from": tiny_run} | settings)
    assert not Path("new").exists()


def test_a_start_whose_network_has_other_inputs_is_refused():
    policy = untrained_policy("tictactoe_v3", algorithm="muzero")
    elsewhere = replace(describe(policy.recipe), recipe=EnvRecipe("CartPole-v1"))
    with pytest.raises(InputError, match="has 1 inputs besides the observation, but Cart"):
        policy.check_can_learn(elsewhere)


@pytest.mark.exhaustive
def test_each_of_several_seeds_begins_with_the_weights(tiny_run):
    flags = ["--from", str(tiny_run), "--seeds=4,5", "--run-dir=many", *as_flags(TINY)]
    assert main(["train", *flags]) == 0
    assert differences(first_policy("many/seed-4"), first_policy("many/seed-5")) == set()
