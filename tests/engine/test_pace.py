"""The warning for a run that would take far too long."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from ppo_helpers import config_for

from walker_tui.algorithms.ppo.networks import actor_and_critic
from walker_tui.checks.learner import picture_facts
from walker_tui.engine.training.pace import pace_warning
from walker_tui.engine.training.resources import Resources
from walker_tui.envs.actions import Choices
from walker_tui.machine import CORES_VARIABLE


@pytest.mark.parametrize(
    ("shape", "step_seconds", "settings", "words"),
    [
        ((4,), 1e-4, {"steps": "1G"}, None),
        (
            (4,),
            0.1,
            {},
            "only 20 steps a second, so each update will take over 1:42. Lower update_",
        ),
        ((4,), 0.02, {}, "Set minutes, or lower steps"),
        ((4,), 0.02, {"minutes": 5}, None),
        ((210, 160, 3), 1e-4, {"torso": "dense", "steps": "30M"}, "shrink the observation"),
        ((210, 160, 3), 1e-4, {"steps": "30M"}, "lower steps or convolutions"),
    ],
)
def test_it_names_the_cause_and_the_key(monkeypatch, shape, step_seconds, settings, words):
    monkeypatch.setenv(CORES_VARIABLE, "2")
    usual = {"env_backend": "gymnasium", "steps": "2M", "update_interval": 2048, "num_envs": 16}
    config = config_for(**usual | settings)
    facts = replace(picture_facts(shape, Choices(2)), step_seconds=step_seconds)
    policy = SimpleNamespace(architecture=actor_and_critic(facts, config))
    resources = Resources(config, facts, "torch")
    warning = pace_warning(
        SimpleNamespace(config=config, resources=resources, policy=lambda: policy)
    )
    assert words in warning if words else warning is None
