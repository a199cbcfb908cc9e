"""A game for two players, played by its library's own code. Quicker rules may subclass it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.envs.features import Features
from walker_tui.envs.recipe import registered_name
from walker_tui.envs.rules import Moved, Symmetry
from walker_tui.envs.user_code import load_module
from walker_tui.errors import InputError
from walker_tui.tasks.games.game_tree import GameTree, game_tree
from walker_tui.tasks.games.in_open_spiel import OpenSpielGame, open_open_spiel
from walker_tui.tasks.games.in_pettingzoo import PettingZooGame, open_pettingzoo
from walker_tui.tasks.games.stock import StockGame

if TYPE_CHECKING:
    from walker_tui.report.surface import Surface

OPEN_SPIEL = "open_spiel/"
RANDOM = 0  # the strength of the opponent that does not search
WAIT = -1  # in place of a move, on a board where it is the other player's turn
MOST_ROLLOUTS = 100_000
RESULTS = {1: "won", 0: "drew", -1: "lost"}
# A run's metrics hold the share of each of these scores against each of the fixed opponents.
RECORD = {"wins": 1, "draws": 0, "losses": -1}
FIXED_OPPONENTS = ("random", "search")
EXPLOITABILITY = "exploitability"


def random_moves(legal: Array, random: np.random.Generator) -> Array:
    return np.asarray(np.where(legal, 1 + random.random(legal.shape), 0).argmax(axis=-1))


@cache
def _tree_of(game_string: str) -> GameTree | None:
    import pyspiel

    return game_tree(pyspiel.load_game(game_string))


@dataclass(frozen=True)
class Game:
    """It follows `Rules`. Its positions are `StockGame`s."""

    name: str  # the env's id
    kwargs: Mapping[str, Any] = field(default_factory=dict, kw_only=True)

    shows_position = observes_bytes = counts_material = False

    @property
    def longest(self) -> int | None:
        """The most moves in a game, where its env should have that as a time limit."""
        return None

    # The stock game

    @property
    def is_open_spiel(self) -> bool:
        return registered_name(self.name).startswith(OPEN_SPIEL)

    def open(self, render_mode: str | None = None) -> StockGame:
        module, _, name = self.name.rpartition(":")
        if module:
            load_module(module)
        if self.is_open_spiel:
            return open_open_spiel(name, self.kwargs)
        drawing = {"render_mode": render_mode} if render_mode else {}
        return open_pettingzoo(
            name if "/" in name else f"classic/{name}", drawing | {**self.kwargs}
        )

    def _stock(self, game: Any) -> StockGame:
        """From one of our envs, one of PettingZoo's, or a state of OpenSpiel's."""
        if hasattr(game, "get_wrapper_attr"):
            stock: StockGame = game.get_wrapper_attr("stock")
            return stock
        if hasattr(game, "get_game" if self.is_open_spiel else "possible_agents"):
            return OpenSpielGame(game) if self.is_open_spiel else PettingZooGame(game, self.name)
        raise InputError(f"game should be an env or a state of {self.name}, not {type(game)}")

    # The rules

    @cached_property
    def _reason(self) -> str | None:
        return self.open().why_unsearchable()

    def why_unsearchable(self) -> str | None:
        return self._reason

    @cached_property
    def tree(self) -> GameTree | None:
        """Only a small game of OpenSpiel's with hidden information has one."""
        if not (self.is_open_spiel and self.has_secrets):
            return None
        return _tree_of(str(cast(OpenSpielGame, self.open()).state.get_game()))

    def symmetries(self) -> Sequence[Symmetry]:
        return ()

    @property
    def turn_feature(self) -> Features | None:
        """The game's kernel must have its twin, under the same name."""
        return None

    def start(self, count: int, random: np.random.Generator) -> Array:
        games = [self.open() for _ in range(count)]
        for game in games:
            game.reset(int(random.integers(2**31)))
        return np.array(games, object)

    def step(self, positions: Array, actions: Array) -> Moved:
        return self.play(np.array([each.copy() for each in positions], object), actions)

    def play(self, positions: Array, actions: Array) -> Moved:
        """As `step`, but it may change `positions`, and so it works in any game."""
        rewards, signs = np.zeros((2, len(actions)))
        for index, (game, action) in enumerate(zip(positions, actions.tolist(), strict=True)):
            mover = game.mover
            game.play(action)
            if game.is_over:
                rewards[index] = game.payoff(mover)
            else:
                signs[index] = 1 if game.mover == mover else -1
        return Moved(positions, rewards, signs)

    def observe(self, positions: Array) -> tuple[Array, Array]:
        seen, legal = zip(*(each.look() for each in positions), strict=True)
        return np.array(seen, np.float32).reshape(len(seen), -1), np.array(legal, bool)

    def legal_in(self, observations: Array) -> Array:
        if not self.shows_position:
            if self.tree and (known := self.tree.legal_in(observations)) is not None:
                return known
            raise InputError(f"a move in {self.name} needs `action_masks`, or the env as `game`")
        positions = self.from_observations(observations.reshape(-1, observations.shape[-1]))
        legal = self.observe(positions)[1].reshape(*observations.shape[:-1], -1)
        return np.asarray(legal | ~legal.any(axis=-1, keepdims=True))  # as after the last move

    def look_at(self, game: Any) -> tuple[Array, Array]:
        stock = self._stock(game)
        if stock.is_over:
            raise InputError("the game is over, so there is no move to make")
        seen, legal = stock.look()
        return seen.astype(np.float32).ravel(), legal != 0

    def from_observations(self, observations: Array) -> Array:
        raise InputError(
            f"an observation of {self.name} is not enough to search from: pass the env as `game`"
        )

    def from_games(self, games: Sequence[Any]) -> Array:
        return np.array([*map(self._stock, games)], object)

    def from_kernel(self, state: Tensors) -> Array:
        raise NotImplementedError(f"{self.name} has no kernel")

    # What a learner with an opponent gets besides

    @property
    def features(self) -> Features | None:
        return None

    def inputs(self, observations: Array) -> Array:
        """The network's, for flat observations."""
        return self.features.append_to(observations) if self.features else observations

    def lead(self, observations: Array) -> Array:
        """The mover's lead in material, in a game that is too long to learn from its end alone."""
        return np.zeros(len(observations), np.float32)

    # Fixed opponents, by their strength

    @property
    def fixed_opponents(self) -> tuple[int, ...]:
        """In the order of `FIXED_OPPONENTS`."""
        return (RANDOM,)

    @property
    def most_strength(self) -> int:
        return MOST_ROLLOUTS if self.is_open_spiel and not self.why_unsearchable() else RANDOM

    def random_openings(self, strength: int) -> int:
        """The moves that are made at random before a game against that opponent."""
        return 0

    def opponent_name(self, strength: int) -> str:
        return f"MCTS with {strength:,} rollouts" if strength else "random"

    def opponent_moves(
        self, positions: Array, legal: Array, strength: int, random: np.random.Generator
    ) -> Array:
        """For one of `fixed_opponents`."""
        return random_moves(legal, random)

    def reply(
        self,
        stock: StockGame,
        seen: Array,
        legal: Array,
        strength: int,
        random: np.random.Generator,
    ) -> int:
        if strength and isinstance(stock, OpenSpielGame):
            return stock.mcts_move(strength, int(random.integers(2**31)))
        return int(random_moves(legal, random))

    # Showing it

    @cached_property
    def has_secrets(self) -> bool:
        """PettingZoo does not say, so there any game may that cannot be searched."""
        stock = self.open()
        return stock.is_hidden if isinstance(stock, OpenSpielGame) else bool(self._reason)

    @property
    def shows_moves(self) -> bool:
        return not self.has_secrets

    @property
    def move_columns(self) -> int | None:
        """If its moves are few, and are drawn with their numbers: how many stand in a row."""
        return None

    def seat_name(self, seat: int) -> str:
        return ("the first player", "the second player")[seat]

    def paint(self, canvas: "Surface", stock: StockGame, seat: int, cursor: int | None) -> None:
        """As `seat` may see it, with `cursor` at a move. The canvas's top row is left free."""
        lines = ["".join(filter(str.isprintable, line)) for line in stock.text(seat).splitlines()]
        left = max(0, (canvas.columns - max(map(len, lines), default=0)) // 2)
        for row, line in enumerate(lines, max(1, (canvas.rows - len(lines)) // 2)):
            canvas.label(left, row, line[: canvas.columns - left], "subject")

    def move_name(self, stock: StockGame, move: int) -> str:
        return stock.move_name(move)
