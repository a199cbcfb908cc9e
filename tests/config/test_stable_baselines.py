"""Blocks of the RL Zoo, and Stable-Baselines3's arguments."""

from pathlib import Path

import pytest
from torch import nn, optim

from walker_tui.config.request import Request, from_assignments, from_values, make_request
from walker_tui.errors import InputError
from walker_tui.schedules import factor_at

BLOCKS = """
default:
  policy: MlpPolicy
  n_timesteps: !!float 7e3
Acrobot-v1: &shared
  policy: 'MlpPolicy'
  normalize: true
  n_envs: 6
  n_steps: 50
  learning_rate: lin_4e-4
  clip_range: lin_0.3
MountainCar-v0:
  <<: *shared
  normalize: "{'norm_reward': False}"
  learning_rate: !!float 2e-4
  env_kwargs: {goal_velocity: 0.01}
  env_wrapper:
    - gymnasium.wrappers.TimeLimit: {max_episode_steps: 9}
  frame_stack: 3
  use_sde: True
  policy_kwargs: "dict(ortho_init=False, activation_fn=nn.GELU,
                       net_arch=dict(pi=[9, 8], vf=[7]), squash_output=True)"
"""


def block(env, *assignments):
    Path("zoo.yml").write_text(BLOCKS)
    return make_request("zoo.yml", from_assignments([f"env={env}", *assignments]))


def warnings_of(request):
    return [text for text, is_warning in request.remarks() if is_warning]


def test_a_block_runs_with_its_schedules_over_that_librarys_defaults():
    request = block("Acrobot-v1")
    config = request.config(host_physics=True)
    assert (config.num_envs, config.rollout_steps, config.mini_batch_size) == (6, 50, 64)
    assert (config.lr, config.lr_schedule, config.clip, config.clip_schedule) == (
        4e-4,
        (1, 0),
        0.3,
        (1, 0),
    )
    assert (config.epochs_per_update, config.entropy_coef, config.optimiser) == (10, 0, "adam")
    assert config.normalise_observations and config.reward.normalise and config.reward.clip == 10
    assert warnings_of(request) == []


def test_a_merged_block_is_read_and_what_has_no_counterpart_is_named():
    request = block("MountainCar-v0", "n_envs=2")
    config = request.config(host_physics=True)
    assert (config.lr, config.anneal_lr, config.lr_schedule) == (2e-4, False, None)
    assert (config.hidden, config.activation, config.orthogonal_init) == ((9, 8), "gelu", False)
    assert config.normalise_observations and not config.reward.normalise and not config.reward.clip
    assert (config.update_interval, config.env_kwargs) == (100, {"goal_velocity": 0.01})
    assert [each.kwargs for each in config.recipe().wrappers] == [
        {"max_episode_steps": 9},
        {"stack_size": 3},
    ]
    named = [text.split(": ")[1].split()[0] for text in warnings_of(request)]
    assert named == ["use_sde", "policy_kwargs.net_arch.vf", "policy_kwargs.squash_output"]


def test_an_env_without_a_block_gets_the_default_one_and_a_single_block_names_its_env():
    config = block("Pendulum-v1").config(host_physics=True)
    assert (config.steps, config.update_interval, config.normalise_observations) == (
        7000,
        2048,
        False,
    )
    Path("one.yml").write_text("Acrobot-v1: {n_envs: 3}")
    assert make_request("one.yml", {}).config().env == "Acrobot-v1"


def test_what_is_typed_wins_over_what_a_block_implies():
    config = block("Acrobot-v1", "norm_reward=false").config(host_physics=True)
    assert config.normalise_observations and not (config.reward.normalise or config.reward.clip)


def test_frames_are_stacked_once_around_the_saved_wrappers():
    saved = {"wrappers": [{"ClipAction": {}}, {"FrameStackObservation": {"stack_size": 2}}]}
    config = Request(from_assignments(["frame_stack=2"])).resuming(saved, "last").config()
    assert list(config.wrappers) == saved["wrappers"]


def test_a_block_for_dqn_turns_rainbow_into_that():
    config = block("Pendulum-v1", "algorithm=rainbow", "learning_starts=0").config(True)
    assert not (config.rainbow.noisy or config.rainbow.distributional or config.rainbow.double)
    assert (config.minibatches_per_update, config.rainbow.target_interval) == (1, 2500)


def test_python_arguments_may_be_classes_and_functions():
    policy = {
        "activation_fn": nn.LeakyReLU,
        "optimizer_class": optim.SGD,
        "optimizer_kwargs": {"momentum": 0.9},
    }
    given = {"policy": "MlpPolicy", "policy_kwargs": policy, "seed": None, "clip_range_vf": None}
    given["learning_rate"] = lambda left: 1e-3 * (0.1 + left**2)
    config = Request(from_values(given, "train()")).config()
    assert (config.activation, config.optimiser, config.momentum) == ("leaky_relu", "sgd", 0.9)
    rates = [config.lr * factor_at(config.lr_schedule, used) for used in (0, 0.505, 1)]
    assert rates == pytest.approx([1.1e-3, 1e-3 * (0.1 + 0.495**2), 1e-4], rel=1e-3)


@pytest.mark.parametrize(
    ("text", "env", "words"),
    [
        (BLOCKS, None, "has blocks for default, Acrobot-v1, MountainCar-v0: name an env"),
        ("Acrobot-v1: {n_envs: 3}", "Pendulum-v1", "no block for Pendulum-v1, only for Acrobot-v1"),
        ("policy_kwargs: __import__('os').mkdir('ran')", None, "line 1: .* no code is run"),
        ("normalize: dict(norm_obs=open('ran', 'w'))", None, "no code is run"),
        ("frame_stack: many", None, "frame_stack is 'many', but should be a whole number"),
    ],
)
def test_what_cannot_be_read_is_refused_and_never_run(text, env, words):
    Path("zoo.yml").write_text(text)
    with pytest.raises(InputError, match=words):
        make_request("zoo.yml", from_values({"env": env} if env else {}, "--env"))
    assert not Path("ran").exists()
