"""The lander's arguments, presets and vector env."""

import subprocess
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from helpers import on_device

from walker_tui.config.request import from_values, make_request
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.host.making import describe
from walker_tui.tasks.lander.device_env import Lander

LANDER = "LunarLander-v3"


def test_an_unknown_argument_is_refused():
    with pytest.raises(InputError, match="fuel"):
        describe(EnvRecipe(LANDER, {"fuel": 3}))
    # As if a later Gymnasium had accepted it.
    facts = replace(on_device(LANDER).facts, recipe=EnvRecipe(LANDER, {"fuel": 3}))
    assert "env_kwargs.fuel" in Lander(facts).refusal


def test_each_way_to_name_the_lander_gets_the_same_settings_on_the_device():
    def settings(values):
        config = make_request(None, from_values(values, "a test")).config()
        return config.model_dump(exclude={"env", "env_kwargs"})

    discrete = settings({"env": LANDER})
    assert discrete == settings({"env": LANDER, "env_kwargs": {"continuous": True}})
    assert discrete == settings({"env": "LunarLanderContinuous-v3"})
    assert discrete != settings({"env": "Acrobot-v1"})


@pytest.mark.parametrize("name", ["lunarlander", "lunarlander-continuous", "rainbow-lunarlander"])
def test_the_host_presets_stay_on_the_host(name):
    assert make_request(name, {}).config().env_backend == "gymnasium"


def test_the_vector_env_takes_the_stock_envs_arguments():
    envs = gymnasium.make_vec(
        "walker_tui/DeviceLunarLander-v0",
        num_envs=3,
        max_episode_steps=5,
        env_kwargs={"continuous": True, "gravity": -2.0},
    )
    first, _ = envs.reset(seed=0)
    for _ in range(5):
        last, _, _, truncated, _ = envs.step(np.zeros((3, 2)))
    assert truncated.all()
    metres_a_second = (last - first)[:, 3] * 7.5
    assert metres_a_second == pytest.approx(-2.0 * 5 / 50, abs=0.01)


def test_a_users_own_kernel_for_the_lander_takes_the_place_of_ours():
    program = """
from walker_tui.device_envs import DeviceEnv
class Mine(DeviceEnv):
    twin = "LunarLander-v3"
from walker_tui.envs.device_env import device_env_for
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.host.making import describe
from walker_tui.plugins import task_for
kind = device_env_for(describe(EnvRecipe(Mine.twin)))
assert type(kind) is Mine and task_for(Mine.twin).check_device_env(None, kind) is None
"""
    subprocess.run([sys.executable, "-c", program], check=True)
