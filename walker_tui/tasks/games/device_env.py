"""Connect Four, tic-tac-toe, checkers and two kinds of poker on the device."""

from pathlib import Path
from typing import Any

import numpy as np

from walker_tui.arrays import Tensors
from walker_tui.envs.actions import pack_forbidden
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import EnvFacts
from walker_tui.structs import Field, Struct
from walker_tui.tasks.games import checkers
from walker_tui.tasks.games.game import WAIT
from walker_tui.tasks.games.line_games import CONNECT_FOUR, GAMES, TICTACTOE
from walker_tui.tasks.games.poker import KUHN, LEDUC
from walker_tui.tasks.games.turn import TURN_INPUT


class ConnectFour(DeviceEnv):
    twin = CONNECT_FOUR
    follows_variant = True  # it always has both seats, and self-play supplies the opponent
    has_masks = True
    kernel_files = (Path(__file__).with_name("board_games.cl"),)

    def __init__(self, facts: EnvFacts) -> None:
        super().__init__(facts)
        self._game = GAMES[self.twin]
        self.state = [Field(name, (self._game.rows,), "i4") for name in ("own", "other")]
        self.state.append(Field("forbidden", (1,), "u4"))

    def defines(self) -> dict[str, object]:
        game = self._game
        shape = {"ROWS": game.rows, "COLUMNS": game.columns, "TURN_INPUT": TURN_INPUT}
        return shape | {"LINE_LENGTH": game.line, "PIECES_DROP": int(game.drops)}

    def read_twin(self, env: Any) -> dict[str, Any]:
        board = self._game.board_of(env.unwrapped.stock)
        rows = np.moveaxis(board, 2, 0) @ (1 << np.arange(self._game.columns))
        mover = board.sum() % 2
        state = self.migrated({"own": rows[None, mover], "other": rows[None, 1 - mover]})
        return {name: array[0] for name, array in state.items()}

    def migrated(self, state: Tensors) -> Tensors:
        _, legal = self._game.observe(self._game.from_kernel(state))
        return {"forbidden": pack_forbidden(legal)} | state


class TicTacToe(ConnectFour):
    twin = TICTACTOE


class CheckersEnv(DeviceEnv):
    twin = checkers.CHECKERS
    follows_variant = has_masks = True
    kernel_files = (Path(__file__).with_name("checkers.cl"),)
    state = (
        Field("pieces", (4, 2), "u4"),
        Field("seat", dtype="i4"),
        Field("quiet", dtype="i4"),
        Field("forbidden", (checkers.MOVES // 32,), "u4"),
    )

    def defines(self) -> dict[str, object]:
        return {"QUIET_LIMIT": checkers.QUIET_LIMIT, "WAIT": WAIT}

    def read_twin(self, env: Any) -> dict[str, Any]:
        game = env.unwrapped.game
        (position,) = game.from_games([env])
        return {
            "pieces": position[: checkers.SEAT, None].astype("<u8").view("<u4"),
            "seat": position[checkers.SEAT],
            "quiet": position[checkers.QUIET],
            "forbidden": pack_forbidden(game.look_at(env)[1]),
        }


class KuhnPoker(DeviceEnv):
    twin = KUHN
    follows_variant = has_masks = True
    state = (
        Field("card", (3,), "i4"),  # each player's, and the table's
        Field("stake", (2,), "i4"),
        *(Field(name, dtype="i4") for name in ("seat", "slot", "raises", "history")),
        Field("forbidden", (1,), "u4"),
    )
    kernel_files = (Struct("State", state), Path(__file__).with_name("poker.cl"))

    def defines(self) -> dict[str, object]:
        return {"IS_LEDUC": int(self.twin == LEDUC), "WAIT": WAIT}


class LeducPoker(KuhnPoker):
    twin = LEDUC
