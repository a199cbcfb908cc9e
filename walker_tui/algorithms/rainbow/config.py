"""Rainbow's config keys."""

from typing import Annotated

from pydantic import Field

from walker_tui.config.schema import (
    LARGEST_FACTOR,
    Config,
    Count,
    Fraction,
    NonNegative,
    Section,
    Size,
    whole_range,
)

Return = Annotated[float, Field(ge=-LARGEST_FACTOR, le=LARGEST_FACTOR)]


class RainbowSection(Section):
    double: bool = True
    duelling: bool = True
    noisy: bool = True
    prioritised: bool = True
    n_step: Annotated[int, whole_range(1, 1000), Count] = 3
    distributional: bool = True

    atoms: Annotated[int, whole_range(2, 1000), Count] = 51
    min_value: Return = -10.0
    max_value: Return = 10.0
    buffer_size: Size = 100_000
    learning_starts: Annotated[int, whole_range(0, 10**8), Count] = 2000
    target_interval: Size = 10
    target_tau: Annotated[float, Field(gt=0, le=1)] = 1.0
    priority_exponent: Fraction = 0.5
    first_correction: Fraction = 0.4
    initial_noise: NonNegative = 0.5
    last_epsilon: Fraction = 0.05
    epsilon_share: Annotated[float, Field(gt=0, le=1)] = 0.2


class RainbowConfig(Config):
    rainbow: RainbowSection = RainbowSection()
