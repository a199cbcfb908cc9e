import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from walker_tui.config import keys
from walker_tui.config.preset_files import preset_names
from walker_tui.config.schema import Config, Positive, Reward
from walker_tui.plugins import all_algorithms, all_plugins, task_for
from walker_tui.plugins.base import Plugin

LOAD_THE_REGISTRY = """
import sys
from walker_tui.config.request import make_request
from walker_tui.plugins import all_plugins

all_plugins(), make_request("laser", {}).config()
print(*sys.modules)
"""


def test_loading_the_registry_imports_nothing_heavy():
    modules = set(
        subprocess.check_output([sys.executable, "-c", LOAD_THE_REGISTRY], text=True).split()
    )
    assert {type(plugin).__module__ for plugin in all_plugins()} <= modules
    assert modules & {"gymnasium", "torch", "pyopencl", "textual"} == set()


@pytest.mark.parametrize(
    ("env", "folder"),
    [
        ("BipedalWalkerHardcore-v3", "walker"),
        ("my_envs:CartPole-v1", "cartpole"),
        ("connect_four_v3", "games"),
        ("Unheard-v0", "gymnasium"),
    ],
)
def test_each_env_has_a_task(env, folder):
    assert task_for(env).folder.name == folder


def test_plugins_name_only_keys_and_presets_that_exist():
    named_keys = {
        key for each in all_plugins() for key in [*each.fixed_keys, *each.format_1_config]
    }
    named_keys |= {tunable.key for each in all_algorithms().values() for tunable in each.tunables}
    assert {"clip", "rainbow.atoms"} <= named_keys <= set(keys.all_keys())
    presets = {tuned.name for each in all_plugins() for tuned in each.tuned_presets}
    presets |= {each.preset for each in all_plugins() if each.preset}
    assert {"rainbow", "cartpole"} <= presets <= set(preset_names())


def test_no_preset_hides_another_of_its_name():
    folders = {*(plugin.folder for plugin in all_plugins()), Path(keys.__file__).parent}
    files = [file for folder in folders for file in folder.glob("presets/*.yaml")]
    assert sorted(file.stem for file in files) == preset_names()


@pytest.fixture
def merged(monkeypatch):
    """The full config's class, if these were the plug-ins' own."""

    def merge(*classes):
        plugins = [type("Toy", (Plugin,), {"config_keys": each})() for each in classes]
        monkeypatch.setattr(keys, "all_plugins", lambda: plugins)
        return keys.full_config_class.__wrapped__()

    return merge


class KiteReward(Reward):
    height: float = 1.0


class KiteConfig(Config):
    wind: Positive = 3.0
    reward: KiteReward = KiteReward()


class SailReward(Reward):
    speed: float = 2.0


class SailConfig(Config):
    wind: Positive = 3.0
    sails: int = 1
    reward: SailReward = SailReward()


def test_keys_and_sections_of_plugins_merge(merged):
    full = merged(KiteConfig, None, SailConfig)
    added = set(keys.all_keys(full)) - set(keys.all_keys(Config))
    assert added == {"wind", "sails", "reward.height", "reward.speed"}
    config = full(sails="2", reward={"height": 5})
    assert isinstance(config, KiteConfig) and isinstance(config, SailConfig)
    assert (config.wind, config.sails, config.reward.height, config.reward.speed) == (3, 2, 5, 2)
    for bad in ({"wind": -1}, {"reward": {"depth": 1}}):
        with pytest.raises(ValidationError):
            full(**bad)


class StormConfig(Config):
    wind: Positive = 30.0


class DiveReward(Reward):
    height: float = -1.0


class DiveConfig(Config):
    reward: DiveReward = DiveReward()


class SlowConfig(Config):
    lr: Positive = 1e-9


@pytest.mark.parametrize(
    ("rival", "key"), [(StormConfig, "wind"), (DiveConfig, "height"), (SlowConfig, "lr")]
)
def test_clashing_defaults_are_refused(merged, rival, key):
    with pytest.raises(TypeError, match=f"{key} has two defaults"):
        merged(KiteConfig, rival)


def test_a_key_cannot_be_given_another_range(merged):
    class LooseConfig(Config):
        lr: float = Config().lr

    with pytest.raises(TypeError, match="lr has two types, among KiteConfig, LooseConfig"):
        merged(KiteConfig, LooseConfig)
