"""The rules of a game for two players who take turns, as a search needs them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from walker_tui.arrays import Array, Tensors

# Of a step's `info`, in an env with both seats: the next move is the same player's.
MOVES_AGAIN = "moves_again"


class Moved(NamedTuple):
    positions: Array
    reward: Array  # the mover's: 1, 0 or -1 as the game ends, or a hidden game's stakes
    # What the new position's value counts for to the mover: -1 if the other player moves next,
    # 1 if the same one does, and 0 if the game is over.
    sign: Array


class Symmetry(NamedTuple):
    """It turns a position into another that plays alike."""

    sources: Array  # for each number of the new flat observation, its place in the old one
    actions: Array  # for each old action, the new one


class Rules(Protocol):
    """Positions are arrays of [position, ...], in whatever form suits the game."""

    @property
    def shows_position(self) -> bool:
        """Whether an observation is enough to go on from."""

    def why_unsearchable(self) -> str | None:
        """A clause such as "it has chance moves". None if `step` tells what a move will do."""

    def symmetries(self) -> Sequence[Symmetry]:
        """All of them, the identity too, or none."""

    def step(self, positions: Array, actions: Array) -> Moved:
        """For legal actions. It leaves `positions` as they were."""

    def observe(self, positions: Array) -> tuple[Array, Array]:
        """The mover's flat observations, and the legal actions."""

    def legal_in(self, observations: Array) -> Array:
        """For one flat observation or a batch. Raises `InputError` unless they show it."""

    def look_at(self, game: Any) -> tuple[Array, Array]:
        """The flat observation and the legal actions of a library's env or state."""

    def from_observations(self, observations: Array) -> Array: ...

    def from_games(self, games: Sequence[Any]) -> Array:
        """From a library's envs or states, which it does not change."""

    def from_kernel(self, state: Tensors) -> Array:
        """From the state of its device envs."""
