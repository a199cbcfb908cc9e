"""A walker's body and world. Box2D's env and the kernels are both built from this description."""

from dataclasses import asdict, dataclass, field, fields
from numbers import Real
from typing import Any, NamedTuple

from walker_tui.cl.physics.model import Part
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.tasks.walker.ids import HARDCORE

# The stock walker, in metres, kilograms and newtons. Gymnasium draws 30 pixels to the metre.
LIMB_LENGTH = 34 / 30
THIGH_WIDTH, SHIN_WIDTH = 8 / 30, 0.8 * 8 / 30
LIMB_DENSITY, HULL_DENSITY = 1.0, 5.0
HULL_AREA, HULL_SECOND_MOMENT = 1.0844444, 0.399879  # about its centroid
HIP_DROP = 8 / 30  # from the hull's origin down to the hips
STANDING_CLEARANCE = 0.03
START_SPREAD = 0.15  # metres
MOTOR_TORQUE = 80.0
GROUND_FRICTION, LIMB_FRICTION = 2.5, 0.2


class Range(NamedTuple):
    low: float
    high: float
    step: float  # for a key press
    meaning: str


def _ranged(stock: float, low: float, high: float, step: float, meaning: str) -> Any:
    return field(default=stock, metadata={"range": Range(low, high, step, meaning)})


@dataclass(frozen=True)
class Design:
    """Its fields are the arguments of `walker_tui/CustomWalker-v0`."""

    gravity: float = _ranged(-10.0, -20, -2, 1, "In m/s². The Earth has -9.8, and Mars -3.7.")
    wind: float = _ranged(0.0, -10, 10, 1, "Newtons on the hull. Below 0 it is a headwind.")
    friction: float = _ranged(1.0, 0.1, 4, 0.1, "The ground's friction, times the stock one.")
    torque: float = _ranged(1.0, 0.3, 2, 0.1, "The motors' strength, times the stock one.")
    thigh_length: float = _ranged(1.0, 0.5, 1.5, 0.1, "The thighs, times the stock length.")
    shin_length: float = _ranged(1.0, 0.5, 1.5, 0.1, "The shins, times the stock length.")
    hull_density: float = _ranged(1.0, 0.3, 3, 0.1, "The hull's weight, times the stock one.")
    roughness: float = _ranged(1.0, 0, 3, 0.25, "The ground's bumps, times the stock ones.")
    stumps: float = _ranged(0.0, 0, 1, 0.25, "How often they come: 1 is as in Hardcore.")
    stairs: float = _ranged(0.0, 0, 1, 0.25, "How often they come: 1 is as in Hardcore.")
    pits: float = _ranged(0.0, 0, 1, 0.25, "How often they come: 1 is as in Hardcore.")

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if problem := problem_with(name, value):
                raise InputError(problem)

    @property
    def changes(self) -> dict[str, float]:
        """The values that differ from the stock env's."""
        stock = asdict(Design())
        return {name: value for name, value in asdict(self).items() if value != stock[name]}

    @property
    def has_obstacles(self) -> bool:
        return any((self.stumps, self.stairs, self.pits))

    @property
    def hull(self) -> Part:
        density = HULL_DENSITY * self.hull_density
        return Part(density * HULL_AREA, density * HULL_SECOND_MOMENT)

    @property
    def thigh(self) -> Part:
        return Part.box(THIGH_WIDTH, LIMB_LENGTH * self.thigh_length, LIMB_DENSITY)

    @property
    def shin(self) -> Part:
        return Part.box(SHIN_WIDTH, LIMB_LENGTH * self.shin_length, LIMB_DENSITY)

    @property
    def mass_ratio(self) -> float:
        """The hull's mass over the lightest limb's, as a factor on the stock walker's ratio."""
        return self.hull_density / min(self.thigh_length, self.shin_length)

    @property
    def has_stock_body(self) -> bool:
        return self.thigh_length == self.shin_length == self.hull_density == 1

    @property
    def start_spread(self) -> float:
        """A changed body starts up to this much higher, at random.

        From one fixed start, a policy may come to rely on a foot that just misses the ground.
        """
        return 0.0 if self.has_stock_body else START_SPREAD

    @property
    def start_heights(self) -> tuple[float, float, float]:
        """Of the hull's origin, and of the centres of a thigh and a shin, above the ground.

        Gymnasium makes its legs too high for their hips, and its first steps wrench them into
        place. How another body would come out of that is erratic, so it begins whole and standing.
        """
        thigh, shin = 2 * self.thigh.half_length, 2 * self.shin.half_length
        feet = HIP_DROP if self.has_stock_body else STANDING_CLEARANCE
        hull = thigh + shin + (0 if self.has_stock_body else feet + HIP_DROP)
        return hull, feet + shin + thigh / 2, feet + shin / 2


RANGES: dict[str, Range] = {each.name: each.metadata["range"] for each in fields(Design)}


def problem_with(name: str, value: object) -> str | None:
    low, high, *_ = RANGES[name]
    if isinstance(value, Real) and not isinstance(value, bool) and low <= value <= high:  # type: ignore[operator]
        return None
    return f"{name} is {value!r:.40}, but must be a number from {low:g} to {high:g}"


def design_of(recipe: EnvRecipe) -> Design:
    """For any of the walkers. Arguments that are no settings are `gymnasium.make`'s own."""
    settings = {name: value for name, value in recipe.kwargs.items() if name in RANGES}
    if recipe.kwargs.get("hardcore", recipe.name == HARDCORE):
        settings = {"stumps": 1.0, "stairs": 1.0, "pits": 1.0}
    return Design(**settings)
