"""Warnings about a config, and the configs of earlier runs."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT

from walker_tui.config.preset_files import preset_names
from walker_tui.config.request import Request, default_values, from_assignments, make_request
from walker_tui.config.stored_config import completed
from walker_tui.config.yaml_text import to_yaml

RAINBOW = "env=CartPole-v1 algorithm=rainbow"


def asking(words, source=None):
    return make_request(source, from_assignments(words.split()))


@pytest.mark.parametrize(
    ("words", "warning"),
    [
        (
            f"{RAINBOW} optimiser=muon reward.normalise=true clip=0.2 lr=0.1",
            "optimiser, reward.normalise, clip have no effect, because algorithm is rainbow",
        ),
        ("rainbow.atoms=5 clip=0.1", "rainbow.atoms has no effect, because algorithm is ppo"),
        ("env=Acrobot-v1 laser_speed=1", "laser_speed has no effect, because env is Acrobot-v1"),
        (
            "self_play.pool_size=2 reward.last_fall=0",
            "self_play.pool_size has no effect, because env is BipedalWalker-v3",
        ),
        (
            f"{RAINBOW} rainbow.last_epsilon=0.2",
            "rainbow.last_epsilon has no effect, because rainbow.noisy is true",
        ),
    ],
)
def test_a_key_that_is_never_read_gets_a_warning(words, warning):
    assert asking(words).remarks() == [(warning, True)]


def test_no_preset_gets_a_warning():
    assert [name for name in preset_names() if make_request(name, {}).remarks()] == []


def test_a_runs_own_config_gets_none():
    config = asking(f"{RAINBOW} clip=0.1").config(host_physics=True).model_dump(mode="json")
    Path("own.yaml").write_text(to_yaml(config))
    released = list(ROOT.glob("tests/fixtures/released/runs/*/config.yaml"))
    assert released and [f for f in ("own.yaml", *released) if make_request(f, {}).remarks()] == []
    assert Request({}).resuming(config, "last").remarks() == []
    assert len(asking("lam=0.5").resuming(config, "last").remarks()) == 1


@pytest.mark.parametrize("source", [None, "config.yaml"])
def test_in_the_example_file_only_a_changed_line_gets_one(source):
    example = Path(shutil.copy(ROOT / "config.yaml", "."))
    assert make_request(source, {}).remarks() == []
    example.write_text(example.read_text().replace("atoms: 51", "atoms: 5"))
    warning = "rainbow.atoms has no effect, because algorithm is ppo"
    assert make_request(source, {}).remarks() == [(warning, True)]


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "{}"])
@pytest.mark.parametrize("source", [None, "config.yaml"])
def test_an_empty_file_gets_a_warning(source, text):
    Path("config.yaml").write_text(text)
    [(words, is_warning)] = asking("lr=0.1", source).remarks()
    assert is_warning and "config.yaml sets no key" in words


def test_a_key_that_a_checkpoint_lacks_takes_its_default_and_not_a_presets():
    stored = asking("env=Acrobot-v1").config(host_physics=True).model_dump(mode="json")
    assert stored.pop("num_envs") != default_values()["num_envs"]
    resumed = Request({}).resuming(completed(stored, {}), "last").config(host_physics=True)
    assert resumed.model_dump(mode="json") == stored | {"num_envs": default_values()["num_envs"]}


def test_a_stored_value_beyond_float32_still_opens():
    stored = completed({"max_grad_norm": 1e300, "until": 1e300, "env_kwargs": {"far": 1e300}}, {})
    config = Request({}).resuming(stored, "last").config()
    assert (config.max_grad_norm, config.until, config.env_kwargs) == (
        3.4e38,
        1e300,
        {"far": 1e300},
    )
