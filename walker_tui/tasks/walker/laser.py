"""The laser's settings. wrappers.py has it on Box2D, and kernels/laser.cl on the device."""

from typing import NamedTuple

from walker_tui.envs.recipe import EnvRecipe


class Laser(NamedTuple):
    """A beam that chases the walker's hull. Lengths are in metres, and times in steps."""

    activate_after: int
    range: float  # behind the hull, where it starts
    speed: float
    acceleration: float

    def speed_at(self, step: float) -> float:
        """In an episode's `step`th step."""
        moves = step - self.activate_after
        return self.speed + self.acceleration * (moves - 1) if moves > 0 else 0.0


def laser_of(recipe: EnvRecipe) -> Laser | None:
    return recipe.variant if isinstance(recipe.variant, Laser) else None
