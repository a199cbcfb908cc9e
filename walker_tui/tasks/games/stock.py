"""One game in progress in PettingZoo or OpenSpiel, behind one interface."""

from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any, Self

from walker_tui.arrays import Array
from walker_tui.errors import InputError


def library(module: str, game: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        advice = "pip install pettingzoo chess open_spiel"
        raise InputError(f"{game} needs {error.name}: {advice}") from error


class StockGame(ABC):
    """The players are 0 and 1. Once the game is over, its observation means nothing."""

    observation_space: Any
    moves: int

    @abstractmethod
    def reset(self, seed: int) -> None: ...

    @abstractmethod
    def play(self, move: int) -> None: ...

    @property
    @abstractmethod
    def mover(self) -> int: ...

    @property
    @abstractmethod
    def is_over(self) -> bool: ...

    @abstractmethod
    def result(self, player: int) -> float:
        """1, 0 or -1, by who has earned more."""

    def payoff(self, player: int) -> float:
        """What the game was worth to the player."""
        return self.result(player)

    def reward(self, player: int) -> float:
        """The payoff on a scale from -1 to 1."""
        return self.result(player)

    @abstractmethod
    def look(self) -> tuple[Array, Array]:
        """The mover's observation, and a mask of the legal moves."""

    @abstractmethod
    def copy(self) -> Self: ...

    @abstractmethod
    def why_unsearchable(self) -> str | None:
        """This may use the game up."""

    @abstractmethod
    def text(self, player: int) -> str:
        """The position, as far as that player may see it."""

    def move_name(self, move: int) -> str:
        return str(move)

    def render(self) -> Any:
        return None

    def close(self) -> None:  # noqa: B027
        pass
