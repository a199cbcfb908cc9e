"""Draws a board game's position."""

import numpy as np

from walker_tui.model.games import Game
from walker_tui.model.network import Array
from walker_tui.screens.canvas import Canvas

PIECE_INKS = ("left-leg", "right-leg")  # the first player's and the second's
MARKS = ("X", "O")
LARGEST_CELL_ROWS = 6
CIRCLE = np.array([np.cos(np.linspace(0, 2 * np.pi, 25)), np.sin(np.linspace(0, 2 * np.pi, 25))]).T
CROSS = 0.85 * np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]])


def paint_board(canvas: Canvas, game: Game, board: Array, cursor: int | None = None) -> None:
    """Moves are numbered from 1. The top row of the canvas is left free."""
    spare_rows = canvas.rows - 1 - game.drops
    fits = min(spare_rows // game.rows, (canvas.columns - 2) // (2 * game.columns))
    high = max(1, min(fits, LARGEST_CELL_ROWS))
    wide = 2 * high + (high == 1)
    left = (canvas.columns - wide * game.columns) // 2
    top = 1 + max(0, spare_rows - high * game.rows) // 2
    for row, column in np.ndindex(game.rows, game.columns):
        x, y = left + column * wide, top + row * high
        middle, move = (x + wide // 2, y + high // 2), row * game.columns + column
        (holders,) = board[row, column].nonzero()
        if holders.size and high > 1:
            centre = np.array([2 * x + wide, 4 * y + 2 * high]) - 0.5
            for stroke in CROSS if holders[0] == 0 else [CIRCLE]:
                canvas.line(centre + stroke * (1.7 * high - 1), PIECE_INKS[holders[0]])
        elif holders.size:
            canvas.label(*middle, MARKS[holders[0]], PIECE_INKS[holders[0]])
        elif game.drops:
            canvas.label(*middle, "·", "soil")
        else:
            _number(canvas, *middle, move, cursor)
    for move in range(game.columns if game.drops else 0):
        _number(canvas, left + move * wide + wide // 2, top + high * game.rows, move, cursor)


def _number(canvas: Canvas, column: int, row: int, move: int, cursor: int | None) -> None:
    if move == cursor:
        canvas.label(column - 1, row, f"[{move + 1}]", "caption")
    else:
        canvas.label(column, row, str(move + 1), "soil")
