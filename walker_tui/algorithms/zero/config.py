"""The config keys of AlphaZero and MuZero."""

from typing import Annotated, NamedTuple

from walker_tui.config.optimiser_keys import OptimiserKeys
from walker_tui.config.schema import (
    Count,
    Fraction,
    NonNegative,
    Positive,
    Section,
    Size,
    whole_range,
)
from walker_tui.search.gumbel import MOST_CHILDREN, MOST_SIMULATIONS, SearchSettings


class LossWeights(NamedTuple):
    """Against the policy's loss."""

    value: float
    model: float  # the reward and the sign
    state: float


class ZeroSection(Section):
    simulations: Annotated[int, whole_range(1, 10_000), Count] = 16
    test_simulations: Annotated[int, whole_range(0, MOST_SIMULATIONS), Count] = 32
    considered_moves: Annotated[int, whole_range(1, MOST_CHILDREN), Count] = 16
    q_scale: Positive = 0.2
    least_spread: Positive = 2
    looks_ahead: bool = False
    random_moves: Fraction = 0.0
    random_opening: Annotated[int, whole_range(0, 1000), Count] = 0
    buffer_size: Size = 100_000
    surprising_share: Fraction = 0.0
    unroll_steps: Annotated[int, whole_range(1, 32), Count] = 4
    model_depth: Annotated[int, whole_range(1, 32), Count] = 1
    model_coef: NonNegative = 4
    state_coef: NonNegative = 16


class ZeroConfig(OptimiserKeys):
    lam: Fraction = 0.94
    vf_coef: NonNegative = 0.5
    zero: ZeroSection = ZeroSection()

    @property
    def loss_weights(self) -> LossWeights:
        return LossWeights(self.vf_coef, self.zero.model_coef, self.zero.state_coef)

    def search_settings(self, simulations: int) -> SearchSettings:
        zero = self.zero
        return SearchSettings(
            simulations,
            zero.considered_moves,
            zero.q_scale,
            zero.least_spread,
            self.gamma,
            zero.looks_ahead,
            is_trained_with=True,
        )
