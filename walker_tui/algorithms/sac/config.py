"""SAC's config keys."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from walker_tui.config.optimiser_keys import OptimiserKeys
from walker_tui.config.schema import LARGEST_FACTOR, Count, Positive, Section, Size, whole_range

Entropy = Annotated[
    Annotated[float, Field(ge=-LARGEST_FACTOR, le=LARGEST_FACTOR)] | None,
    BeforeValidator(lambda value: None if value == "auto" else value),
]


class SACSection(Section):
    buffer_size: Size = 300_000
    learning_starts: Annotated[int, whole_range(0, 10**8), Count] = 1000
    n_step: Annotated[int, whole_range(1, 1000), Count] = 3
    target_tau: Annotated[float, Field(gt=0, le=1)] = 0.01
    initial_temperature: Annotated[Positive, Field(le=LARGEST_FACTOR)] = 0.2
    target_entropy: Entropy = None


class SACConfig(OptimiserKeys):
    sac: SACSection = SACSection()
