"""What it takes to make an env, in any process."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from walker_tui.model.games import GAMES, Game

WALKER = "BipedalWalker-v3"
HARDCORE = "BipedalWalkerHardcore-v3"
LASER_WALKER = "walker_tui/LaserWalker-v0"
WALKER_STEP_LIMITS = {WALKER: 1600, HARDCORE: 2000}
FALL_REWARD = -100.0  # what a walker gets for a fall, or for being caught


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


@dataclass(frozen=True)
class EnvRecipe:
    id: str
    kwargs: dict[str, Any] = field(default_factory=dict)
    laser: Laser | None = None
    fps: float | None = None  # in place of the env's own, for whoever watches
    # A `module:Env` id imports code, which a file may not ask for.
    may_import: bool = False
    # A board game's, by the plies they search. None is the usual two; with (), it has both seats.
    opponents: tuple[int, ...] | None = None
    # A pickled spec, for child processes, in which the caller's `register` never ran.
    registration: bytes | None = field(default=None, repr=False, compare=False)

    @property
    def name(self) -> str:
        """As Gymnasium's registry has it."""
        return self.id.rpartition(":")[2]

    @property
    def is_walker(self) -> bool:
        return self.name in (*WALKER_STEP_LIMITS, LASER_WALKER)

    @property
    def game(self) -> Game | None:
        return GAMES.get(self.id)

    def __str__(self) -> str:
        return f"{self.id} with the laser" if self.laser else self.id
