"""NFSP's config keys."""

from typing import Annotated

from pydantic import Field

from walker_tui.config.optimiser_keys import OptimiserKeys
from walker_tui.config.schema import Fraction, Positive, Schedule, Section, Size


class NFSPSection(Section):
    anticipation: Annotated[float, Field(gt=0, le=1)] = 0.1
    anticipation_schedule: Schedule | None = None
    epsilon: Fraction = 0.06
    epsilon_schedule: Schedule | None = None
    buffer_size: Size = 200_000
    reservoir_size: Size = 1_000_000
    recency: Annotated[float, Field(ge=0, le=100)] = 0.0
    smoothing: Fraction = 0.0
    value_scale: Positive = 4.0


class NFSPConfig(OptimiserKeys):
    nfsp: NFSPSection = NFSPSection()
