"""Connect Four and tic-tac-toe on the device."""

from pathlib import Path
from typing import Any

import numpy as np

from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import EnvFacts
from walker_tui.structs import Field
from walker_tui.tasks.games.rules import CONNECT_FOUR, GAMES, TICTACTOE


class ConnectFour(DeviceEnv):
    twin = CONNECT_FOUR
    follows_variant = True  # it always has both seats, and self-play supplies the opponent
    kernel_files = (Path(__file__).with_name("board_games.cl"),)

    def __init__(self, facts: EnvFacts) -> None:
        super().__init__(facts)
        self._game = GAMES[self.twin]
        self.state = [Field(name, (self._game.rows,), "i4") for name in ("own", "other")]

    def defines(self) -> dict[str, object]:
        game = self._game
        shape = {"ROWS": game.rows, "COLUMNS": game.columns}
        return shape | {"LINE_LENGTH": game.line, "PIECES_DROP": int(game.drops)}

    def read_twin(self, env: Any) -> dict[str, Any]:
        board = env.unwrapped.board
        rows = np.moveaxis(board, 2, 0) @ (1 << np.arange(self._game.columns))
        mover = board.sum() % 2
        return {"own": rows[mover], "other": rows[1 - mover]}


class TicTacToe(ConnectFour):
    twin = TICTACTOE
