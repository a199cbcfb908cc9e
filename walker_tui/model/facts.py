"""What an env turned out to be, once it was made."""

from dataclasses import dataclass

from walker_tui.model.actions import Actions
from walker_tui.model.observations import ObservationLayout
from walker_tui.model.recipe import EnvRecipe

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
