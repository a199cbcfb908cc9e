"""OpenSpiel's checkers, for many boards at once. checkers.cl has the same rules.

A set of squares has a bit for each, from the top left. The first player's men go up. A move's
number is (square * 4 + direction) * 2, plus 1 if it captures.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.envs.rules import Moved, Symmetry
from walker_tui.tasks.games.game import Game
from walker_tui.tasks.games.in_open_spiel import OpenSpielGame
from walker_tui.tasks.games.stock import StockGame

if TYPE_CHECKING:
    from walker_tui.report.surface import Surface

CHECKERS = "open_spiel/checkers"
SIDE, SQUARES, MOVES = 8, 64, 512
QUIET_LIMIT = 40  # moves without a capture, after which the game is drawn

# The columns of a position. An observation's planes are the first four as seat 0 has them.
OWN_MEN, OWN_KINGS, OTHER_MEN, OTHER_KINGS, SEAT, QUIET, JUMPER = range(7)

EXCHANGED = [OTHER_MEN, OTHER_KINGS, OWN_MEN, OWN_KINGS]

STEPS = np.array([-9, -7, 9, 7])  # up left, up right, down right, down left
SHIFTS = np.maximum([STEPS, -STEPS], 0).astype(np.uint64)  # to the right, and to the left
FORWARD_FOR = np.array([0, 0, 1, 1], np.uint64)  # the seat whose men may take each direction
BITS = np.uint64(1) << np.arange(SQUARES, dtype=np.uint64)
GRID = BITS.reshape(SIDE, SIDE)
NONE, ALL = np.uint64(0), BITS.sum()
LAST_ROWS = np.array([GRID[0].sum(), GRID[-1].sum()])  # where each player's men are crowned
HAS_NEIGHBOUR = ~GRID.sum(axis=0)[[0, -1, -1, 0]]  # in each direction, as far as the sides go
DARK = GRID * (np.indices(GRID.shape).sum(axis=0) % 2 == 1)
START = np.array([DARK[-3:].sum(), 0, DARK[:3].sum(), 0, 0, 0, 0], np.uint64)


def squares_of(moves: Array) -> tuple[Array, Array, Array]:
    """Where each starts, the next square in its direction, and where it ends."""
    square, step = moves // 8, STEPS[moves // 2 % 4]
    return square, square + step, square + step * (1 + moves % 2)


def _before(squares: Array) -> Array:
    """[position, direction]: the squares from which one step in that direction reaches these."""
    return np.asarray(squares >> SHIFTS[0] << SHIFTS[1] & HAS_NEIGHBOUR)


def _movers(positions: Array) -> Array:
    """[position, direction, captures]: the pieces that can make such a move."""
    men, kings, other_men, other_kings, seat, _, jumper = positions.T[..., None]
    other, allowed = other_kings | other_men, np.where(jumper == 0, ALL, jumper)
    pieces = (kings | np.where(seat == FORWARD_FOR, men, NONE)) & allowed
    has_room = _before(~(men | kings | other))
    capturers = pieces & _before(other & has_room)
    must_capture = capturers.any(axis=1, keepdims=True)
    return np.stack([np.where(must_capture, NONE, pieces & has_room), capturers], axis=2)


def _for_seat(positions: Array) -> Array:
    """The pieces, with the first player's first in place of the mover's, or the other way."""
    return np.where(positions[:, SEAT, None], positions[:, EXCHANGED], positions[:, :SEAT])


def _unpacked(squares: Array) -> Array:
    """With a last axis of squares."""
    as_bytes = np.ascontiguousarray(squares, "<u8")[..., None].view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, bitorder="little")


class StockCheckers(OpenSpielGame):
    """Its observation ends with a 1 for each move since a capture, and 0 for each still allowed."""

    def __init__(self, state: Any) -> None:
        super().__init__(state, extra_observations=QUIET_LIMIT)

    def look(self) -> tuple[Array, Array]:
        seen, legal = super().look()
        quiet = len([*takewhile(lambda move: move % 2 == 0, reversed(self.state.history()))])
        return np.append(seen, np.arange(QUIET_LIMIT) < quiet), legal


@dataclass(frozen=True)
class Checkers(Game):
    shows_position = observes_bytes = True

    def open(self, render_mode: str | None = None) -> StockGame:
        return StockCheckers(cast(OpenSpielGame, super().open()).state)

    def _stock(self, game: Any) -> StockGame:
        stock = super()._stock(game)
        return StockCheckers(stock.state) if type(stock) is OpenSpielGame else stock

    def seat_name(self, seat: int) -> str:
        return "●◉"[seat]

    def paint(self, canvas: "Surface", stock: StockGame, seat: int, cursor: int | None) -> None:
        from walker_tui.tasks.games.checkers_picture import paint_checkers

        paint_checkers(canvas, stock, cursor)

    def why_unsearchable(self) -> None:
        return None

    def symmetries(self) -> Sequence[Symmetry]:
        """Half a turn of the board, with the players' seats exchanged."""
        planes, moves = np.arange(5 * SQUARES), np.arange(MOVES)
        turned = planes.reshape(-1, SQUARES)[[*EXCHANGED, -1], ::-1].ravel()
        seats, quiet = np.split(len(planes) + np.arange(2 + QUIET_LIMIT), [2])
        turned_moves = np.roll(moves.reshape(SQUARES, 4, 2)[::-1], 2, axis=1).ravel()
        return [
            Symmetry(np.r_[planes, seats, quiet], moves),
            Symmetry(np.r_[turned, seats[::-1], quiet], turned_moves),
        ]

    def start(self, count: int, random: np.random.Generator) -> Array:
        return np.tile(START, (count, 1))

    def step(self, positions: Array, actions: Array) -> Moved:
        (start, neighbour, end), captures = BITS[np.array(squares_of(actions))], actions % 2
        taken = np.where(captures, neighbour, NONE)
        men, kings, other_men, other_kings, seat, quiet, _ = positions.T
        is_man = men & start != 0
        is_crowned = is_man & (end & LAST_ROWS[seat] != 0)
        stays_man = is_man & ~is_crowned
        men = men & ~start | np.where(stays_man, end, NONE)
        kings = kings & ~start | np.where(stays_man, NONE, end)
        quiet = np.where(captures, NONE, quiet + np.uint64(1))
        after = np.stack(
            [men, kings, other_men & ~taken, other_kings & ~taken, seat, quiet, end], 1
        )

        goes_on = (captures == 1) & ~is_crowned & _movers(after)[:, :, 1].any(axis=1)
        passed = after[:, [*EXCHANGED, SEAT, QUIET, JUMPER]]
        passed[:, SEAT], passed[:, JUMPER] = np.uint64(1) - seat, 0
        after = np.where(goes_on[:, None], after, passed)
        is_drawn = quiet >= QUIET_LIMIT
        is_won = ~is_drawn & ~_movers(after).any(axis=(1, 2))
        return Moved(after, 1.0 * is_won, np.where(goes_on, 1, -1) * ~(is_won | is_drawn))

    play = step

    def observe(self, positions: Array) -> tuple[Array, Array]:
        count, pieces = len(positions), _for_seat(positions)
        planes = _unpacked(np.column_stack([pieces, ~pieces.sum(axis=1)])).reshape(count, -1)
        seats = positions[:, SEAT, None] == np.arange(2)
        quiet = positions[:, QUIET, None] > np.arange(QUIET_LIMIT)
        legal = np.moveaxis(_unpacked(_movers(positions)), -1, 1).reshape(count, MOVES)
        return np.concatenate([planes, seats, quiet], axis=1, dtype=np.float32), legal != 0

    def from_observations(self, observations: Array) -> Array:
        """They do not show a jump in progress, but a mask does."""
        positions = np.zeros((len(observations), len(START)), np.uint64)
        planes = observations[:, : SEAT * SQUARES].reshape(-1, SEAT, SQUARES) != 0
        positions[:, :SEAT] = (planes * BITS).sum(-1)
        positions[:, SEAT] = observations[:, -QUIET_LIMIT - 1] != 0
        positions[:, QUIET] = observations[:, -QUIET_LIMIT:].sum(axis=1)
        positions[:, :SEAT] = _for_seat(positions)
        return positions

    def from_games(self, games: Sequence[Any]) -> Array:
        return self.from_observations(np.array([self._stock(each).look()[0] for each in games]))

    def from_kernel(self, state: Tensors) -> Array:
        pieces = np.ascontiguousarray(state["pieces"], "<u4").view("<u8")[..., 0]
        rest = np.column_stack([state["seat"], state["quiet"], 0 * state["seat"]])
        return np.column_stack([pieces, rest.astype(np.uint64)])
