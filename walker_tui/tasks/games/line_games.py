"""Two games of lines on a grid, for many boards at once, and a search of them.

A board is two sets of bits, one bit a cell from the top left: the mover's and the other's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.envs.rules import Moved, Symmetry
from walker_tui.tasks.games.game import RANDOM, Game
from walker_tui.tasks.games.in_pettingzoo import PettingZooGame
from walker_tui.tasks.games.line_counts import LineCounts
from walker_tui.tasks.games.stock import StockGame
from walker_tui.tasks.games.turn import Turn

if TYPE_CHECKING:
    from walker_tui.report.surface import Surface


@dataclass(frozen=True)
class LineGame(Game):
    rows: int
    columns: int
    line: int  # pieces in a row that win
    drops: bool  # a move names a column, and the piece falls
    search_plies: int  # of the fixed opponent
    most_plies: int  # that a search can afford
    opening_moves: int  # made at random against a search, which would else see few games

    shows_position = observes_bytes = True

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    @property
    def longest(self) -> int:
        return self.cells

    @property
    def moves(self) -> int:
        return self.columns if self.drops else self.cells

    @cached_property
    def _bits(self) -> Array:
        return 1 << np.arange(self.cells, dtype=np.int64).reshape(self.rows, self.columns)

    @cached_property
    def _lines(self) -> Array:
        lines, along = [], np.arange(self.line)
        directions = ((0, 1), (1, 0), (1, 1), (1, -1))
        for row, column, (down, across) in product(
            range(self.rows), range(self.columns), directions
        ):
            rows, columns = row + down * along, column + across * along
            if rows[-1] < self.rows and 0 <= columns[-1] < self.columns:
                lines.append(self._bits[rows, columns].sum())
        return np.array(lines)

    @cached_property
    def features(self) -> LineCounts | None:
        """Tic-tac-toe is learned without them."""
        return LineCounts(self._lines[:, None, None] & self._bits != 0) if self.drops else None

    def boards(self, observations: Array) -> tuple[Array, Array]:
        """From PettingZoo's [row, column, the mover's and the other's], flattened or not."""
        planes = observations.reshape(-1, self.cells, 2).astype(np.int64)
        return planes[..., 0] @ self._bits.ravel(), planes[..., 1] @ self._bits.ravel()

    def observations(self, own: Array, other: Array) -> Array:
        held = np.stack([own, other], axis=1)[:, None] & self._bits.reshape(-1, 1)
        return np.asarray((held != 0).reshape(len(own), 2 * self.cells), np.float32)

    def landings(self, taken: Array) -> Array:
        """[board, move]: the bit that a move would take, or 0 if it is illegal."""
        if not self.drops:
            return np.asarray(~taken[:, None] & self._bits.ravel())
        held_up = ~taken & (taken >> self.columns | self._bits[-1].sum())
        return np.asarray(held_up[:, None] & self._bits.sum(axis=0))

    def legal(self, observations: Array) -> Array:
        return np.asarray(self.landings(np.add(*self.boards(observations))) != 0)

    def has_line(self, pieces: Array) -> Array:
        return np.asarray((pieces[..., None] & self._lines == self._lines).any(axis=-1))

    def cells_in_lines(self, held: Array) -> Array:
        """From one player's [row, column] to the same, true only for pieces in a winning line."""
        lines = self._lines[self._bits[held != 0].sum() & self._lines == self._lines]
        return np.asarray(self._bits & np.bitwise_or.reduce(lines) != 0)

    def is_full(self, taken: Array) -> Array:
        return np.asarray(taken == self._bits.sum())

    def move_values(self, own: Array, other: Array, plies: int) -> Array:
        """[board, move] by negamax: above 0 for a forced win, and the more the sooner."""
        landings = self.landings(own | other)
        after = own[:, None] | landings
        wins = self.has_line(after)
        move_values = np.where(landings == 0, -np.inf, np.where(wins, plies, 0))
        continues = (landings != 0) & ~wins & ~self.is_full(after | other[:, None])
        if plies > 1 and continues.any():
            replies = self.move_values(other[continues.nonzero()[0]], after[continues], plies - 1)
            move_values[continues] = -replies.max(axis=1)
        return move_values

    def best_moves(
        self, own: Array, other: Array, plies: int, random: np.random.Generator
    ) -> Array:
        """Ties are broken at random, so with no plies every move is random."""
        move_values = self.move_values(own, other, plies)
        return np.asarray((move_values + 0.5 * random.random(move_values.shape)).argmax(axis=1))

    # For `Rules`. A position is a board.

    def why_unsearchable(self) -> None:
        return None

    def symmetries(self) -> Sequence[Symmetry]:
        cells = np.arange(self.cells).reshape(self.rows, self.columns)
        turns = [cells] if self.drops else [np.rot90(cells, quarter) for quarter in range(4)]
        return [
            Symmetry(
                (2 * grid[..., None] + np.arange(2)).ravel(), grid.ravel()[: self.moves].argsort()
            )
            for turn in turns
            for grid in (turn, np.fliplr(turn))
        ]

    @cached_property
    def turn_feature(self) -> Turn:
        return Turn(self.cells)

    def start(self, count: int, random: np.random.Generator) -> Array:
        return np.zeros((count, 2), np.int64)

    def step(self, positions: Array, actions: Array) -> Moved:
        own, other = positions.T
        own = own | self.landings(own | other)[np.arange(len(own)), actions]
        wins = self.has_line(own)
        sign = np.where(wins | self.is_full(own | other), 0, -1)
        return Moved(np.stack([other, own], axis=1), 1.0 * wins, sign)

    play = step

    def observe(self, positions: Array) -> tuple[Array, Array]:
        own, other = positions.T
        return self.observations(own, other), self.landings(own | other) != 0

    def from_observations(self, observations: Array) -> Array:
        return np.stack(self.boards(observations), axis=1)

    def from_games(self, games: Sequence[Any]) -> Array:
        return self.from_observations(np.array([self.look_at(each)[0] for each in games]))

    def from_kernel(self, state: Tensors) -> Array:
        rows = np.stack([state["own"], state["other"]], axis=1).astype(np.int64)
        return np.asarray(rows @ self._bits[:, 0])

    def board_of(self, stock: StockGame) -> Array:
        """[row, column, the first player's and the second's]"""
        env = cast(PettingZooGame, stock).env
        return np.asarray(env.observe(env.possible_agents[0])["observation"])

    # Fixed opponents, whose strength is the plies that they search

    @property
    def fixed_opponents(self) -> tuple[int, ...]:
        return RANDOM, self.search_plies

    @property
    def most_strength(self) -> int:
        return self.most_plies

    def random_openings(self, strength: int) -> int:
        return self.opening_moves if strength else 0

    def opponent_name(self, strength: int) -> str:
        return f"a {strength}-ply search" if strength else "random"

    def opponent_moves(
        self, positions: Array, legal: Array, strength: int, random: np.random.Generator
    ) -> Array:
        return self.best_moves(positions[:, 0], positions[:, 1], strength, random)

    def reply(
        self,
        stock: StockGame,
        seen: Array,
        legal: Array,
        strength: int,
        random: np.random.Generator,
    ) -> int:
        return int(self.best_moves(*self.boards(seen), strength, random)[0])

    # Showing it

    @property
    def move_columns(self) -> int:
        return self.columns

    def seat_name(self, seat: int) -> str:
        return ("●◉" if self.drops else "XO")[seat]  # the second disc differs without colour too

    def paint(self, canvas: "Surface", stock: StockGame, seat: int, cursor: int | None) -> None:
        from walker_tui.tasks.games.line_picture import paint_board

        paint_board(canvas, self, self.board_of(stock), cursor)

    def move_name(self, stock: StockGame, move: int) -> str:
        return str(move + 1)


TICTACTOE, CONNECT_FOUR = "tictactoe_v3", "connect_four_v3"
GAMES = {
    TICTACTOE: LineGame(TICTACTOE, 3, 3, 3, False, 2, 9, opening_moves=0),
    CONNECT_FOUR: LineGame(CONNECT_FOUR, 6, 7, 4, True, 4, 6, opening_moves=2),
}
