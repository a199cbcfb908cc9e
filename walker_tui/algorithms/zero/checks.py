"""The live validator's comparisons, for `walker-tui check`."""

from walker_tui.checks.learner import LearnerCase, noise_facts
from walker_tui.envs.actions import Choices
from walker_tui.envs.device_env import device_env_for
from walker_tui.envs.facts import EnvFacts
from walker_tui.plugins import task_for

# Sizes that fill no tile, and more actions than a node has children.
SETTINGS = {"mini_batch_size": 100, "lr": 3e-3, "zero.state_size": 13, "zero.unroll_steps": 3}
SETTINGS |= {"zero.considered_moves": 3, "zero.simulations": 24}  # so that the trees grow deep
SETTINGS |= {"zero.looks_ahead": True}
SHAPE = {"hidden": (50, 7, 50)}
MANY_ACTIONS = Choices(37)


def cases_for(facts: EnvFacts, learns_model: bool) -> list[LearnerCase]:
    """None for an env that the algorithm cannot learn, or for which it has no search kernel."""
    if task_for(facts.recipe.id).has_opponent and device_env_for(facts):
        return [LearnerCase(facts, 70, 8, "opencl", SHAPE, SETTINGS)]
    if learns_model and isinstance(facts.actions, Choices):
        return [LearnerCase(noise_facts(7, MANY_ACTIONS), 70, 5, "opencl", SHAPE, SETTINGS)]
    return []
