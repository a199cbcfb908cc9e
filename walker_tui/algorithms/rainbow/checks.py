"""The live validator's comparison with torch, with Rainbow's parts on and off."""

from walker_tui.checks.learner import LearnerCase, noise_facts, noise_like, picture_facts
from walker_tui.envs.actions import Choices
from walker_tui.envs.facts import EnvFacts

# The buffer is soon large enough, and the target network stays behind the online one.
SETTINGS = {"mini_batch_size": 100, "lr": 3e-3, "rainbow.learning_starts": 1}
SETTINGS |= {"rainbow.buffer_size": 1000}
PLAIN = {f"rainbow.{part}": False for part in ("double", "duelling", "noisy", "distributional")}


def cases_for(facts: EnvFacts) -> list[LearnerCase]:
    """None for an env that Rainbow cannot learn."""
    if not isinstance(facts.actions, Choices):
        return []
    own, odd = noise_like(facts), noise_facts(7, Choices(3))
    return [
        LearnerCase(own, 8, 32, "opencl", {"hidden": (128, 128)}, SETTINGS),
        LearnerCase(odd, 5, 13, "opencl", {"hidden": (50, 7, 65), **PLAIN}, SETTINGS),
        LearnerCase(
            picture_facts((9, 11, 3), Choices(3)), 5, 13, "opencl", {"hidden": (20,)}, SETTINGS
        ),
        LearnerCase(odd, 5, 13, "layers", {"hidden": (65, 130)}, SETTINGS),
    ]
