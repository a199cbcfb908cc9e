"""Draws a position of tic-tac-toe or Connect Four."""

import numpy as np

from walker_tui.arrays import Array
from walker_tui.report.surface import Surface
from walker_tui.tasks.games.line_games import LineGame

PIECE_INKS = ("accent", "primary")  # the first player's and the second's
WINNER = "★"
LARGEST_CELL_ROWS = 6
ANGLES = np.linspace(0, 2 * np.pi, 25)
CIRCLE = np.array([np.cos(ANGLES), np.sin(ANGLES)]).T
CROSS = 0.85 * np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]])


def paint_board(canvas: Surface, game: LineGame, board: Array, cursor: int | None = None) -> None:
    """Moves are numbered from 1. The top row of the canvas is left free."""
    number_rows = 1 if game.drops else 0  # under the board
    spare_rows = canvas.rows - 1 - number_rows
    fits = min(spare_rows // game.rows, (canvas.columns - 2) // (2 * game.columns))
    high = max(1, min(fits, LARGEST_CELL_ROWS))  # a cell's characters, with its lines
    wide = 4 if high == 1 else 2 * high
    left = (canvas.columns - wide * game.columns) // 2
    rows = high * game.rows + (high == 1)
    top = 1 + max(0, spare_rows - rows) // 2
    _paint_grid(canvas, game, left, top, wide, high)

    is_winning = np.logical_or(*(game.cells_in_lines(board[..., seat]) for seat in (0, 1)))
    for row, column in np.ndindex(game.rows, game.columns):
        x, y, inside = left + column * wide + 1, top + row * high, max(high - 1, 1)
        middle = x + (wide - 1) // 2, y + (inside - 1) // 2
        (holders,) = board[row, column].nonzero()
        if not holders.size:
            if not game.drops:
                _number(canvas, *middle, row * game.columns + column, cursor)
            continue
        seat, wins = holders[0], is_winning[row, column]
        ink = "success" if wins else PIECE_INKS[seat]
        if inside > 1:
            centre = np.array([2 * x + wide - 1, 4 * y + 2 * inside]) - 0.5
            _paint_piece(canvas, game, seat, centre, 2 * inside - 0.5, ink)
        if wins or inside == 1:
            canvas.label(*middle, WINNER if wins else game.seat_name(seat), ink)
    for move in range(game.columns if game.drops else 0):
        _number(canvas, left + move * wide + wide // 2, top + rows, move, cursor)


def _paint_grid(canvas: Surface, game: LineGame, left: int, top: int, wide: int, high: int) -> None:
    """Open at the top, where the discs go in. Cells one row high have no line between them."""

    def rule(row: int, first: str, between: str, last: str) -> None:
        text = between.join(["─" * (wide - 1)] * game.columns)
        canvas.label(left, row, f"{first}{text}{last}", "muted")

    bottom = top + high * game.rows - (high > 1)
    for row in range(top, bottom):
        if high > 1 and (row - top + 1) % high == 0:
            rule(row, *("├┼┤" if game.drops else " ┼ "))
        else:
            for column in range(game.columns + 1) if game.drops else range(1, game.columns):
                canvas.label(left + column * wide, row, "│", "muted")
    if game.drops:
        rule(bottom, *"└┴┘")


def _paint_piece(
    canvas: Surface, game: LineGame, seat: int, centre: Array, radius: float, ink: str
) -> None:
    if not game.drops:
        for stroke in CROSS if seat == 0 else [CIRCLE]:
            canvas.line(centre + stroke * (radius - 1), ink)
        return
    canvas.shape(centre + CIRCLE * radius, ink)
    if seat == 1:
        canvas.shape(centre + CIRCLE * (1 + radius / 5), ink, filled=False)


def _number(canvas: Surface, column: int, row: int, move: int, cursor: int | None) -> None:
    if move == cursor:
        canvas.label(column - 1, row, f"[{move + 1}]", "caption")
    else:
        canvas.label(column, row, str(move + 1), "muted")
