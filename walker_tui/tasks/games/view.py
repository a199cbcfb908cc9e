"""Draws a board game's position."""

import numpy as np

from walker_tui.arrays import Array
from walker_tui.screens.canvas import Canvas
from walker_tui.screens.view import View
from walker_tui.tasks.games.rules import Game, opponent_name

PIECE_INKS = ("accent", "primary")  # the first player's and the second's
MARKS = ("X", "O")
LARGEST_CELL_ROWS = 6
ANGLES = np.linspace(0, 2 * np.pi, 25)
CIRCLE = np.array([np.cos(ANGLES), np.sin(ANGLES)]).T
CROSS = 0.85 * np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]])


class BoardView(View):
    def paint(self, canvas: Canvas) -> None:
        game, board = map(self.player.env.get_wrapper_attr, ("game", "board"))
        paint_board(canvas, game, board)

    def caption(self) -> str:
        player = self.player
        seat, plies = map(player.env.get_wrapper_attr, ("seat", "plies"))
        outcome = player.ending if player.ended else f"against {opponent_name(plies)}"
        return f"{MARKS[seat]} {outcome}"


def paint_board(canvas: Canvas, game: Game, board: Array, cursor: int | None = None) -> None:
    """Moves are numbered from 1. The top row of the canvas is left free."""
    number_rows = 1 if game.drops else 0  # under the board
    spare_rows = canvas.rows - 1 - number_rows
    fits = min(spare_rows // game.rows, (canvas.columns - 2) // (2 * game.columns))
    high = max(1, min(fits, LARGEST_CELL_ROWS))
    wide = 3 if high == 1 else 2 * high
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
            canvas.label(*middle, "·", "muted")
        else:
            _number(canvas, *middle, move, cursor)
    if game.drops:
        for move in range(game.columns):
            _number(canvas, left + move * wide + wide // 2, top + high * game.rows, move, cursor)


def _number(canvas: Canvas, column: int, row: int, move: int, cursor: int | None) -> None:
    if move == cursor:
        canvas.label(column - 1, row, f"[{move + 1}]", "caption")
    else:
        canvas.label(column, row, str(move + 1), "muted")
