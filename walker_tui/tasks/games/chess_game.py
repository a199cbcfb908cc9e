"""What we know of PettingZoo's chess beyond its rules."""

from dataclasses import dataclass
from importlib import import_module
from typing import cast

import numpy as np

from walker_tui.arrays import Array
from walker_tui.tasks.games.game import Game
from walker_tui.tasks.games.in_pettingzoo import PettingZooGame
from walker_tui.tasks.games.stock import StockGame

CHESS = "classic/chess-v6"
SQUARES, FIRST_PIECE_PLANE = 64, 7
PIECE_VALUES = np.array([1, 3, 3, 5, 9, 0], np.float32)  # the mover's planes, and then the other's


@dataclass(frozen=True)
class Chess(Game):
    observes_bytes = counts_material = True

    def lead(self, observations: Array) -> Array:
        planes = observations.reshape(len(observations), SQUARES, -1)
        pieces = planes[..., FIRST_PIECE_PLANE:][..., : 2 * len(PIECE_VALUES)].sum(axis=1)
        return np.asarray(pieces @ np.concatenate([PIECE_VALUES, -PIECE_VALUES]))

    def move_name(self, stock: StockGame, move: int) -> str:
        board = cast(PettingZooGame, stock).env.board.copy(stack=False)  # `san` moves on it
        moves = import_module("pettingzoo.classic.chess.chess_utils")
        return str(board.san(moves.action_to_move(board, move, stock.mover)))
