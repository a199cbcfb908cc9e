"""Envs with many agents, and trainers for them."""

from helpers import ROOT

from walker_tui.config.request import Request, from_values
from walker_tui.engine.training.resources import Resources
from walker_tui.envs.user_code import load_module
from walker_tui.host.making import describe
from walker_tui.plugins import all_algorithms

EXAMPLE = str(ROOT / "examples/errands.py")
ERRANDS = f"{EXAMPLE}:examples/Errands-v0"
GRID, CROWD = "walker_tui/Tag-v0", "walker_tui/TagContinuous-v0"
SPREAD = "mpe2:mpe/simple_spread-v4"
SMALL_CROWD = {"taggers": 6, "runners": 34, "side": 7, "max_cycles": 60}


def errands_class():
    return load_module(EXAMPLE).Errands


def facts_of(env, **kwargs):
    return describe(Request(from_values({"env": env, "env_kwargs": kwargs}, "a test")).recipe())


def joint_trainer(device, backend, physics, **settings):
    usual = {"env": ERRANDS, "num_envs": 19, "update_interval": 19 * 8, "vector": "sync"}
    request = Request(from_values(usual | settings | {"env_backend": physics}, "a test"))
    config = request.config()
    resources = Resources(config, describe(request.recipe()), backend, device)
    return all_algorithms()["ppo"].trainer(config, resources)
