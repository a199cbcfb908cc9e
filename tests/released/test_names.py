"""Config keys, presets, commands and flags of the first release. More may come; none may go."""

import re

import pytest
from helpers import ROOT, read_json

from walker_tui.cli import main
from walker_tui.config.request import default_values, flattened, make_request

RELEASED = read_json(ROOT / "tests/fixtures/released/names.json")


def released_values(preset):
    values = flattened(make_request(preset, {}).config().model_dump(mode="json"))
    return {key: values[key] for key in values if key in RELEASED["defaults"] or "kwargs" in key}


def test_every_key_keeps_its_default():
    """Presets lie over the defaults, and may be tuned again."""
    assert {key: default_values()[key] for key in RELEASED["defaults"]} == RELEASED["defaults"]


@pytest.mark.parametrize("preset", RELEASED["presets"])
def test_a_preset_trains_the_same_algorithm_on_the_same_env(preset):
    """Its other values may be tuned again."""

    def subject(values):
        return {
            k: v
            for k, v in values.items()
            if k.startswith(("env_kwargs", "laser_")) or k in ("env", "algorithm")
        }

    released = RELEASED["defaults"] | RELEASED["presets"][preset]
    assert subject(released_values(preset)) == subject(released)


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_a_command_keeps_its_flags(command, capsys):
    assert main([command, "--help"]) == 0
    flags = re.findall(r"(?<![\w`-])--?[a-z][a-z-]*", capsys.readouterr().out)
    assert set(RELEASED["flags"][command]) <= set(flags)
