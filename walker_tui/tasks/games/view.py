"""Draws any game's position."""

import numpy as np

from walker_tui.report.surface import Surface
from walker_tui.screens.view import View
from walker_tui.tasks.games import checkers
from walker_tui.tasks.games.game import Game
from walker_tui.tasks.games.line_games import LineGame
from walker_tui.tasks.games.line_picture import DISCS, PIECE_INKS, mark_of, paint_board
from walker_tui.tasks.games.stock import StockGame

SEATS = ("the first player", "the second player")
KINGS = ("♚", "♔")


class BoardView(View):
    def paint(self, canvas: Surface) -> None:
        paint_game(canvas, *map(self.player.env.get_wrapper_attr, ("game", "stock", "seat")))

    def caption(self) -> str:
        player = self.player
        game, seat, strength = map(player.env.get_wrapper_attr, ("game", "seat", "strength"))
        outcome = player.ending if player.ended else f"against {game.opponent_name(strength)}"
        return f"{seat_name(game, seat)} {outcome}"


def seat_name(game: Game, seat: int) -> str:
    if isinstance(game, LineGame):
        return mark_of(game, seat)
    return (DISCS if isinstance(game, checkers.Checkers) else SEATS)[seat]


def paint_game(
    canvas: Surface, game: Game, stock: StockGame, seat: int, cursor: int | None = None
) -> None:
    """As `seat` may see it, with `cursor` at a move. The top row of the canvas is left free."""
    if isinstance(game, LineGame):
        paint_board(canvas, game, game.board_of(stock), cursor)
    elif isinstance(game, checkers.Checkers):
        _paint_checkers(canvas, stock, cursor)
    else:
        lines = ["".join(filter(str.isprintable, line)) for line in stock.text(seat).splitlines()]
        left = max(0, (canvas.columns - max(map(len, lines), default=0)) // 2)
        for row, line in enumerate(lines, max(1, (canvas.rows - len(lines)) // 2)):
            canvas.label(left, row, line[: canvas.columns - left], "subject")


def _paint_checkers(canvas: Surface, stock: StockGame, cursor: int | None) -> None:
    """The squares have OpenSpiel's names. The move at the cursor has its two in brackets."""
    side = checkers.SIDE
    planes = stock.look()[0][: checkers.SEAT * checkers.SQUARES].reshape(-1, checkers.SQUARES)
    high = 2 if canvas.rows > 2 * side + 1 else 1
    wide = 2 * high + 1
    left, top = (canvas.columns - wide * side) // 2, max(1, (canvas.rows - high * side) // 2)
    chosen = checkers.squares_of(np.array(cursor)) if cursor is not None else ()
    for square in range(checkers.SQUARES):
        row, column = divmod(square, side)
        x, y = left + column * wide + wide // 2, top + row * high
        if square in chosen[::2]:
            canvas.label(x - 1, y, "[ ]", "caption")
        for kind in np.flatnonzero(planes[:, square]):
            seat, is_king = divmod(int(kind), 2)
            canvas.label(x, y, (KINGS if is_king else DISCS)[seat], PIECE_INKS[seat])
        if (row + column) % 2 and not planes[:, square].any():
            canvas.label(x, y, "·", "muted")
    for index in range(side):
        canvas.label(left - 2, top + index * high, str(side - index), "muted")
        letter_row = top + (side - 1) * high + 1
        canvas.label(left + index * wide + wide // 2, letter_row, "abcdefgh"[index], "muted")
