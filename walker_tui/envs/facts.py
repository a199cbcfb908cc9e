"""What an env turned out to be, once it was made."""

from collections.abc import Sequence
from dataclasses import dataclass

from walker_tui.envs.actions import Actions
from walker_tui.envs.observations import ObservationLayout
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.structs import Field

# Where an env sets no time limit, a scored episode is cut here, so that a test always ends.
ENDLESS_STEPS = 10_000


@dataclass(frozen=True)
class EnvFacts:
    recipe: EnvRecipe
    observations: ObservationLayout
    actions: Actions
    step_limit: int | None = None
    solved_score: float | None = None
    observes_bytes: bool = False  # flat observations are whole numbers from 0 to 255
    extra_inputs: int = 0  # features that the task computes from an observation
    info_fields: Sequence[Field] = ()  # what a step reports for the task's reward shaping

    @property
    def inputs(self) -> int:
        """The width of a network's input."""
        return self.observations.size + self.extra_inputs
