from pathlib import Path

import pytest
from helpers import ROOT

from walker_tui.config.keys import full_config_class
from walker_tui.config.preset_files import preset_names
from walker_tui.config.request import from_assignments, make_request


@pytest.mark.parametrize("name", preset_names())
def test_presets_are_valid(name):
    assert make_request(name, {}).source == f"preset {name}"


def test_set_beats_the_file_which_beats_the_preset():
    Path("my.yaml").write_text("num_envs: 3\nlr: 0.1")
    config = make_request("my.yaml", from_assignments(["lr=0.2"])).config(host_physics=True)
    assert (config.lr, config.num_envs, config.env_backend) == (0.2, 3, "gymnasium")


def test_an_untouched_example_file_does_not_undo_the_host_preset():
    expected = make_request(None, {}).config(host_physics=True)
    Path("config.yaml").write_bytes((ROOT / "config.yaml").read_bytes())
    assert make_request(None, {}).config(host_physics=True) == expected != full_config_class()()


def test_an_env_gets_its_preset_and_others_the_general_one():
    def on_host(*assignments):
        return make_request(None, from_assignments(assignments)).config(host_physics=True)

    for name in ("pendulum", "lunarlander", "lunarlander-continuous"):
        named = make_request(name, {}).config(host_physics=True)
        kwargs = [f"env_kwargs.{key}={value}" for key, value in named.env_kwargs.items()]
        assert on_host(f"env={named.env}", *kwargs) == named
    assert on_host("env=Pendulum-v1", "gamma=0.5").gamma == 0.5
    assert on_host("env=Acrobot-v1").reward.normalise and not on_host().reward.normalise
    assert on_host("env=CartPole-v1").num_envs == on_host("env=Acrobot-v1").num_envs


@pytest.mark.parametrize("name", ["walker", "quick", "laser", "hardcore"])
def test_a_named_walker_preset_gives_way_to_a_gpus_sizes_but_the_user_does_not(name):
    on_cpu, on_gpu = (make_request(name, {}).config(on_gpu=each) for each in (False, True))
    assert on_gpu.num_envs >= 8192 > on_cpu.num_envs and on_gpu.gamma == 0.99
    assert (on_gpu.hidden, on_gpu.until, on_gpu.laser) == (
        on_cpu.hidden,
        on_cpu.until,
        on_cpu.laser,
    )
    own = make_request(name, from_assignments(["num_envs=512"]))
    assert own.config(on_gpu=True).num_envs == 512


@pytest.mark.parametrize(
    ("assignment", "applies"),
    [
        ("seed=2", True),
        ("minutes=5", True),
        ("minutes=0.1", False),
        ("steps=5M", False),
        ("until=300", False),
        ("reward.last_fall=-50", False),
        ("laser_activate_after=9", False),
    ],
)
def test_only_a_long_run_without_a_laser_learns_the_efficient_gait(assignment, applies):
    config = make_request(None, from_assignments([assignment])).config()
    assert (config.max_log_std is not None) == applies
