"""The live validator's comparison with torch, at the env's own sizes and at awkward ones."""

import numpy as np

from walker_tui.checks.learner import LearnerCase, noise_facts, noise_like, picture_facts
from walker_tui.envs.actions import ActionBounds
from walker_tui.envs.facts import EnvFacts

# The buffer is soon large enough, and the target networks stay behind the learning ones.
SETTINGS = {"mini_batch_size": 100, "lr": 3e-3, "sac.learning_starts": 1, "sac.buffer_size": 1000}
SETTINGS |= {"sac.initial_temperature": 0.3, "reward.scale": 1}
THREE_ACTIONS = ActionBounds(-np.ones(3), np.ones(3))


def cases_for(facts: EnvFacts) -> list[LearnerCase]:
    """None for an env that SAC cannot learn."""
    if facts.actions.choice_counts:
        return []
    odd, picture = noise_facts(7, THREE_ACTIONS), picture_facts((9, 11, 3), THREE_ACTIONS)
    return [
        LearnerCase(noise_like(facts), 8, 32, "opencl", {"hidden": (64, 64)}, SETTINGS),
        LearnerCase(odd, 5, 13, "opencl", {"hidden": (50, 7, 65), "optimiser": "muon"}, SETTINGS),
        LearnerCase(picture, 5, 13, "opencl", {"hidden": (20,)}, SETTINGS),
    ]
