"""What an env turned out to be, once it was made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from walker_tui.envs.actions import Actions
from walker_tui.envs.agents import Agents
from walker_tui.envs.observations import ObservationLayout
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.structs import Field

# Where an env sets no time limit, an episode may be cut from here on, so that a test always ends.
ENDLESS_STEPS = 10_000


@dataclass(frozen=True)
class EnvFacts:
    recipe: EnvRecipe
    observations: ObservationLayout
    actions: Actions
    step_limit: int | None = None
    solved_score: float | None = None
    observes_bytes: bool = False  # flat observations are whole numbers from 0 to 255
    observes_table: bool = False  # rows and columns, but not on one scale as a picture's are
    extra_inputs: int = 0  # features that the task computes from an observation
    info_fields: Sequence[Field] = ()  # what a step reports for the task's reward shaping
    source: str = ""  # the entry point and the arguments that it is registered with
    repeats: bool = True  # an episode is known to depend on its seed and its actions alone
    step_seconds: float = 0.0
    notes: Sequence[str] = ()  # for the user, as a run starts
    agents: Agents | None = None  # if it has many, and then its own spaces are their tables

    @property
    def identity(self) -> str:
        """What the id stands for in this process. A script may register it as something else."""
        limit = f"a time limit of {self.step_limit:,}" if self.step_limit else "no time limit"
        return f"{self.source} with {limit}"

    def of_agent(self, number: int) -> "EnvFacts":
        assert self.agents
        own = self.agents.spaces[number]
        return replace(self, observations=own.observations, actions=own.actions, agents=None)

    def warning_if_not(self, trained_on: str) -> str | None:
        if trained_on in ("", self.identity):
            return None
        return f"{self.recipe.id} was {trained_on} in training, but here it is {self.identity}"

    @property
    def inputs(self) -> int:
        """The width of a network's input."""
        return self.observations.size + self.extra_inputs
