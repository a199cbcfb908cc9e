import numpy as np
import pytest

from walker_tui.screens.canvas import Canvas
from walker_tui.screens.view import VIEW_INKS
from walker_tui.tasks.games.line_games import CONNECT_FOUR, GAMES
from walker_tui.tasks.games.line_picture import paint_board


def picture(board, columns, rows):
    canvas = Canvas(columns, rows, VIEW_INKS)
    paint_board(canvas, GAMES[CONNECT_FOUR], board)
    return "\n".join(strip.text for strip in canvas.strips([None] * (len(VIEW_INKS) + 1)))


@pytest.mark.parametrize(("size", "disc"), [((43, 10), "●"), ((78, 20), "⣿")])
def test_the_board_has_a_grid_and_discs_and_marks_only_a_winning_line(size, disc):
    board = np.zeros((6, 7, 2), int)
    board[[5, 4, 3, 5], [0, 1, 2, 6], 0] = 1
    before = picture(board, *size)
    assert before.count("┴") == 6 and disc in before and "★" not in before
    board[2, 3, 0] = 1
    assert picture(board, *size).count("★") == 4
