"""The arguments and the constants of both games, which their twins and kernels share."""

import math
from dataclasses import dataclass
from typing import Any

from walker_tui.envs.agents import MOST_AGENTS
from walker_tui.errors import InputError

MOST_CYCLES = 10**6

GRID_TAG_REWARD, GRID_TAG_PENALTY, GRID_STEP_REWARD = 10.0, 5.0, 0.01
GRID_SOFTENING = 4.0  # an offset of so many cells is observed as a half

NEIGHBOURS = 10
OWN_NUMBERS, NEIGHBOUR_NUMBERS = 4, 5  # of an observation
TAG_DISTANCE = 0.3
AREA_PER_AGENT = 400 / 110
SPEED = 0.25  # the most in a step, for both sides, so a tagger needs a wall or a partner
AGILITY = 0.5  # the share of a wanted change in velocity that a step makes


def _check(name: str, value: Any, least: float, most: float, kind: Any = int) -> None:
    if not (isinstance(value, kind) and least <= value <= most):
        number = "a whole number" if kind is int else "a number"
        raise InputError(f"{name} is {value!r}, but should be {number} from {least:,} to {most:,}")


@dataclass(frozen=True)
class GridRules:
    taggers: int = 4
    side: int = 100
    max_cycles: int = 100

    def __post_init__(self) -> None:
        _check("taggers", self.taggers, 1, 31)
        _check("side", self.side, 3, 10_000)
        _check("max_cycles", self.max_cycles, 1, MOST_CYCLES)

    @property
    def runners(self) -> int:
        return 1


@dataclass(frozen=True)
class ContinuousRules:
    taggers: int = 10
    runners: int = 100
    side: float | None = None  # by default the field grows with the agents
    max_cycles: int = 500

    def __post_init__(self) -> None:
        _check("taggers", self.taggers, 1, MOST_AGENTS - 1)
        _check("runners", self.runners, 1, MOST_AGENTS - self.taggers)
        _check("side", self.width, 1, 1000, int | float)
        _check("max_cycles", self.max_cycles, 1, MOST_CYCLES)

    @property
    def width(self) -> float:
        usual = math.sqrt(AREA_PER_AGENT * (self.taggers + self.runners))
        return usual if self.side is None else self.side
