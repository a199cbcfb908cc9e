from pathlib import Path

import pytest
from compiling import compiled, differences
from helpers import ROOT, opened

from walker_tui.compiler.check import TOLERANCE
from walker_tui.compiler.device_env import CompiledEnv

STOCK = {
    "CartPole-v1": {"sutton_barto_reward": True},
    "Pendulum-v1": {"g": 3.7},
    "Acrobot-v1": {},
    "MountainCar-v0": {},
    "MountainCarContinuous-v0": {},
    "FrozenLake-v1": {"map_name": "8x8"},
    "CliffWalking-v1": {"is_slippery": True},
    "Taxi-v4": {"is_rainy": True, "fickle_passenger": True},
}


@pytest.mark.parametrize("env", STOCK)
@pytest.mark.slow
def test_gymnasiums_envs_compile_with_their_arguments(env):
    assert not differences(opened(), compiled(env, env_kwargs=STOCK[env]))


@pytest.mark.slow
@pytest.mark.parametrize("env", ["Acrobot-v1", "Taxi-v4"])
def test_they_compile_for_a_device_without_doubles(any_device, env, monkeypatch):
    defines = CompiledEnv.defines
    monkeypatch.setattr(CompiledEnv, "defines", lambda self: defines(self) | {"WITHOUT_DOUBLES": 1})
    assert not differences(any_device, compiled(env), TOLERANCE)


def test_the_compiler_knows_none_of_them_by_name():
    files = (x for x in Path(ROOT, "walker_tui/compiler").rglob("*") if x.suffix in (".py", ".cl"))
    text = "".join(file.read_text() for file in files)
    assert text
    assert not [env for env in STOCK if env.partition("-")[0] in text]


def test_one_env_always_gives_one_text_so_that_its_kernel_is_cached():
    assert compiled("Acrobot-v1").program.text == compiled("Acrobot-v1").program.text


def test_state_that_nothing_reads_is_left_out():
    program = compiled("Pendulum-v1").program
    assert [program.slot_names[n] for n in program.floats + program.integers] == ["state"] * 2
