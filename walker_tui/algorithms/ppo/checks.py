"""The live validator's comparison with torch, over shapes that strain the kernels' tiles."""

import numpy as np

from walker_tui.checks.learner import LearnerCase, noise_facts, noise_like, picture_facts
from walker_tui.config.request import checked
from walker_tui.config.schema import Backend
from walker_tui.envs.actions import ActionBounds, ActionPart, ChoiceArray, Choices, CompositeActions
from walker_tui.envs.device_env import device_env_for
from walker_tui.envs.facts import EnvFacts

# A high rate and a tight clip, so that some ratios are clipped in every case.
SETTINGS = {"mini_batch_size": 64, "lr": 3e-3, "clip": 0.05, "entropy_coef": 0.01}
RECURRENT_STACK = {"convolutions": ("5x3/2", "residual"), "memory": 7, "sequence_steps": 4}
MIXED = CompositeActions(
    (
        ActionPart(("push",), ActionBounds(-np.ones(2), np.ones(2))),
        ActionPart(("dials",), ChoiceArray(np.array([3, 1, 35]), np.zeros(3, int))),
    )
)


def cases_for(facts: EnvFacts) -> list[LearnerCase]:
    """The first two have the env's own sizes, and its device env if that can be fused."""
    if facts.agents:  # the env's own policies, and then every shape for its first agent's spaces
        joint = (
            [LearnerCase(facts, 17, 33, "opencl", {}, SETTINGS)] if device_env_for(facts) else []
        )
        first = facts.of_agent(0)
        return joint + cases_for(noise_facts(first.observations.size, first.actions))
    usual = checked({})
    is_fused = device_env_for(facts) is not None and not facts.extra_inputs
    own = facts if is_fused else noise_like(facts)

    def case(
        facts: EnvFacts, envs: int, steps: int, backend: Backend = "opencl", **settings: object
    ) -> LearnerCase:
        settings = {"optimiser": "muon", **settings}
        return LearnerCase(facts, envs, steps, backend, settings, SETTINGS)

    def continuous(observations: int, actions: int) -> EnvFacts:
        return noise_facts(observations, ActionBounds(-np.ones(actions), np.ones(actions)))

    squashed = {"activation": "tanh", "squash_actions": True, "optimiser": "adam"}
    decaying = {"optimiser": "sgd", "momentum": 0.9, "weight_decay": 0.1}
    return [
        case(own, usual.num_envs if is_fused else 16, usual.rollout_steps),
        case(own, 17, 33, hidden=(50, 7, 65), activation="tanh"),
        case(continuous(1, 1), 1, 65, hidden=(1,), activation="tanh"),
        case(continuous(7, 3), 5, 13, "opencl", hidden=(65, 65), **squashed),
        case(continuous(65, 17), 33, 40, hidden=(256, 256)),
        case(noise_facts(3, Choices(70)), 1000, 2, hidden=(16, 32, 16, 8), activation="tanh"),
        case(
            noise_facts(5, MIXED), 9, 21, "opencl", activation="gelu", value_clip=0.02, **decaying
        ),
        case(continuous(7, 3), 17, 21, hidden=(20, 9), memory=21, sequence_steps=8),
        case(
            picture_facts((2, 11, 9), Choices(3)), 5, 13, "opencl", hidden=(20,), **RECURRENT_STACK
        ),
        case(continuous(7, 3), 5, 13, "layers", hidden=(65, 130)),
    ]
