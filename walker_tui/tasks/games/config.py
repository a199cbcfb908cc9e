"""The board games' config keys."""

from typing import Annotated

from walker_tui.config.schema import (
    Config,
    Count,
    Fraction,
    NonNegative,
    Section,
    Size,
    whole_range,
)


class SelfPlaySection(Section):
    pool_size: Annotated[int, whole_range(1, 1000), Count] = 16
    pool_interval: Size = 250_000
    newest_share: Fraction = 0.5
    random_moves: Fraction = 0.05
    match_interval: Size = 250_000
    match_games: Annotated[int, whole_range(2, 10_000), Count] = 100
    material_coef: NonNegative = 0.0


class GamesConfig(Config):
    self_play: SelfPlaySection = SelfPlaySection()
