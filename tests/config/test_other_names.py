"""Names from Stable-Baselines3 and CleanRL, and keys that nobody has."""

import inspect
from pathlib import Path

import pytest
from helpers import ROOT

from walker_tui.config.keys import all_keys
from walker_tui.config.other_names import other_names
from walker_tui.config.request import Request, from_assignments, make_request
from walker_tui.config.stable_baselines import NO_COUNTERPART
from walker_tui.errors import InputError


def asking(words):
    return Request(from_assignments(["env=Acrobot-v1", *words.split()]))


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("n_steps=128 n_envs=4", "update_interval=512 num_envs=4"),
        ("n_epochs=7 batch_size=32", "epochs_per_update=7 mini_batch_size=32"),
        ("clip_coef=0.1 ent_coef=0.3 gae_lambda=0.5", "clip=0.1 entropy_coef=0.3 lam=0.5"),
        ("learning_rate=2e-5 total_timesteps=1e4 minutes=1", "lr=2e-5 steps=10k minutes=1"),
        ("policy_kwargs.net_arch=[8,4]", "hidden=[8,4]"),
        (
            "num_minibatches=4 num_steps=100 num_envs=2",
            "mini_batch_size=50 update_interval=200 num_envs=2",
        ),
        ("algorithm=rainbow n_steps=5", "algorithm=rainbow rainbow.n_step=5"),
        (
            "algorithm=rainbow v_min=-100 v_max=50 reward.scale=0.5",
            "algorithm=rainbow rainbow.min_value=-50 rainbow.max_value=25 reward.scale=0.5",
        ),
        (
            "algorithm=rainbow n_envs=1 target_update_interval=600 gradient_steps=8 "
            "train_freq=16 batch_size=64",
            "algorithm=rainbow num_envs=1 rainbow.target_interval=300 epochs_per_update=32 "
            "update_interval=16 mini_batch_size=64",
        ),
    ],
)
def test_a_name_is_read_with_its_meaning(theirs, ours):
    assert asking(theirs).config(host_physics=True) == asking(ours).config(host_physics=True)


def test_steps_of_each_env_follow_the_presets_envs_and_a_note_says_so():
    request = asking("n_steps=10")
    on_device, on_host = request.config(), request.config(host_physics=True)
    assert on_device.num_envs != on_host.num_envs
    assert on_device.rollout_steps == on_host.rollout_steps == 10
    assert request.remarks() == [
        ("--set: n_steps is read as update_interval = 10 × num_envs", False)
    ]


@pytest.mark.parametrize(("first", "second"), [("lr", "learning_rate"), ("learning_rate", "lr")])
def test_the_later_source_wins_under_either_name(first, second):
    Path("my.yaml").write_text(f"{first}: 0.1")
    request = make_request("my.yaml", from_assignments([f"{second}=0.2"]))
    assert request.config().lr == request.resuming({"lr": 0.3}, "last").config().lr == 0.2
    assert make_request("my.yaml", {}).resuming({"lr": 0.3}, "last").config().lr == 0.1


def test_the_local_file_and_a_sweep_see_the_names_too():
    Path("config.yaml").write_text("n_epochs: 3\nn_steps: 2\nenv_kwargs.a.b: 1\nenv_kwargs.c:")
    request = make_request(None, {})
    arguments = {"env_kwargs.a": {"b": 1}, "env_kwargs.c": None}
    assert request.own_values() == {"epochs_per_update": 3, "n_steps": 2} | arguments
    assert [request.value_of(key) for key in ("n_epochs", "n_steps", "env_kwargs.a.b")] == [3, 2, 1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("gravity: -9", "if it is an argument of the env, write env_kwargs.gravity$"),
        ("max_episode_steps: 9", "write env_kwargs.max_episode_steps$"),
        ("min_episodes: 5", "write env_kwargs.min_episodes$"),
        ("max_eval_steps: 5", "write env_kwargs.max_eval_steps$"),
        ("max_epsiodes: 5", "nearest is max_episodes$"),
        ("maxepisodes: 5", "nearest is max_episodes$"),
        ("max_gradient_norm: 5", "nearest is max_grad_norm$"),
        ("log_std_min: -2", "nearest is min_log_std$"),
        ("scale: 2", "nearest is reward.scale$"),
        ("optimizer: adam", "nearest is optimiser$"),
        ("epochs: 2", "nearest is (n_epochs|epochs_per_update)$"),
        ("min_elements: 2", "nearest is opencl_min_elements$"),
        ("size: 2", "write env_kwargs.size$"),
        ("run_dir: here", "--run-dir$"),
        ("lr: 1\nlearning_rate: 2", "line 2: lr and learning_rate both set lr"),
        ("n_steps: 0", "line 1: n_steps is '0', but should be greater"),
        ("learning_rate: exp_3e-4", r"line 1 \(learning_rate\): lr is 'exp_3e-4'"),
        ("env_id: os:Env-v0", "would import code"),
    ],
)
def test_what_cannot_be_read_is_named(text, words):
    Path("my.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        make_request("my.yaml", {})


def test_the_tables_name_real_keys_and_are_in_the_manual():
    names, manual = other_names(), (ROOT / "docs/stable-baselines3.md").read_text(encoding="utf-8")
    assert {each.key for each in names.values()} <= set(all_keys())
    assert not {*names, *NO_COUNTERPART} & set(all_keys())
    assert [name for name in names if f"`{name.rpartition('.')[2]}`" not in manual] == []


@pytest.mark.slow
def test_every_argument_of_stable_baselines3_is_known():
    from stable_baselines3 import A2C, DQN, PPO

    theirs = {name for kind in (A2C, DQN, PPO) for name in inspect.signature(kind).parameters}
    assert theirs - {*all_keys(), *other_names(), *NO_COUNTERPART} == {
        "_init_setup_model",
        "policy",
    }
