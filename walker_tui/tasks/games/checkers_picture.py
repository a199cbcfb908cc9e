"""Draws a position of checkers."""

import numpy as np

from walker_tui.report.surface import Surface
from walker_tui.tasks.games import checkers
from walker_tui.tasks.games.line_picture import PIECE_INKS
from walker_tui.tasks.games.stock import StockGame

PIECES = ("●♚", "◉♔")  # each player's man and king


def paint_checkers(canvas: Surface, stock: StockGame, cursor: int | None) -> None:
    """The squares have OpenSpiel's names. The move at the cursor has its two in brackets."""
    side = checkers.SIDE
    planes = stock.look()[0][: checkers.SEAT * checkers.SQUARES].reshape(-1, checkers.SQUARES)
    high = 2 if canvas.rows > 2 * side + 1 else 1
    wide = max(3, min(2 * high + 1, (canvas.columns - 4) // side))
    left, top = (canvas.columns - wide * side) // 2, max(1, (canvas.rows - high * side) // 2)
    chosen = checkers.squares_of(np.array(cursor)) if cursor is not None else ()
    for square in range(checkers.SQUARES):
        row, column = divmod(square, side)
        x, y = left + column * wide + wide // 2, top + row * high
        if square in chosen[::2]:
            canvas.label(x - 1, y, "[ ]", "caption")
        for kind in np.flatnonzero(planes[:, square]):
            seat, is_king = divmod(int(kind), 2)
            canvas.label(x, y, PIECES[seat][is_king], PIECE_INKS[seat])
        if (row + column) % 2 and not planes[:, square].any():
            canvas.label(x, y, "·", "muted")
    for index in range(side):
        canvas.label(left - 2, top + index * high, str(side - index), "muted")
        letter_row = top + (side - 1) * high + 1
        canvas.label(left + index * wide + wide // 2, letter_row, "abcdefgh"[index], "muted")
