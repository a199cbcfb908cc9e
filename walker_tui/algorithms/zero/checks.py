"""The live validator's comparisons, for `walker-tui check`."""

from walker_tui.checks.learner import LearnerCase, noise_facts
from walker_tui.envs.actions import Choices
from walker_tui.envs.device_env import device_env_for
from walker_tui.envs.facts import EnvFacts
from walker_tui.plugins import task_for
from walker_tui.search.gumbel import MOST_CHILDREN

# Sizes that fill no tile, a model that ends inside a block, and more actions than children.
SETTINGS = {"mini_batch_size": 100, "lr": 3e-3, "zero.model_depth": 4, "zero.unroll_steps": 3}
SETTINGS |= {"zero.considered_moves": 3, "zero.simulations": 24}  # so that the trees grow deep
SHAPE = {"hidden": (50, 7, 50, 7, 50)}
MANY_ACTIONS = Choices(37)


def cases_for(facts: EnvFacts, learns_model: bool) -> list[LearnerCase]:
    """None for an env that the algorithm cannot learn, or for which it has no search kernel."""
    rules = task_for(facts.recipe.id).rules(facts.recipe)
    if rules and device_env_for(facts) and not rules.why_unsearchable():
        settings = SETTINGS | {"zero.looks_ahead": facts.actions.size <= MOST_CHILDREN}
        return [LearnerCase(facts, 70, 8, "opencl", SHAPE, settings)]
    if learns_model and isinstance(facts.actions, Choices):
        return [LearnerCase(noise_facts(7, MANY_ACTIONS), 70, 5, "opencl", SHAPE, SETTINGS)]
    return []
