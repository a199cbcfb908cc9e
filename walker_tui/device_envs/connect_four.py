"""Connect Four on the device."""

from pathlib import Path
from typing import Any

import numpy as np

from walker_tui.device_envs.base import DeviceEnv, Field
from walker_tui.model.games import CONNECT_FOUR, GAMES

GAME = GAMES[CONNECT_FOUR]


class ConnectFour(DeviceEnv):
    twin = CONNECT_FOUR
    kernel_files = (Path(__file__).with_name("connect_four.cl"),)
    state = (Field("own", (GAME.rows,), "i4"), Field("other", (GAME.rows,), "i4"))

    def read_twin(self, env: Any) -> dict[str, Any]:
        board = env.unwrapped.board
        rows, mover = np.moveaxis(board, 2, 0) @ (1 << np.arange(GAME.columns)), board.sum() % 2
        return {"own": rows[mover], "other": rows[1 - mover]}
