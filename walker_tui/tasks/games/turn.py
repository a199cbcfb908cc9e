"""Whose turn it is in a game of lines, as one more input for AlphaZero and MuZero.

PettingZoo shows the board from the mover's side, but Connect Four's long-term threats are worth
different amounts to the first player and the second. A network is slow to work the turn out from
the counts of pieces.
"""

from typing import TYPE_CHECKING

import numpy as np

from walker_tui.arrays import Array

if TYPE_CHECKING:
    from walker_tui.networks.onnx_graph import Graph

TURN_INPUT = 2.0  # for the second player, and minus this for the first


class Turn:
    size = 1

    def __init__(self, cells: int) -> None:
        self._cells = cells
        # The other player has one piece more if the second is to move.
        self._weights = np.tile(np.array([[-2], [2]], np.float32) * TURN_INPUT, (cells, 1))

    def append_to(self, observations: Array) -> Array:
        return np.concatenate([observations, observations @ self._weights - TURN_INPUT], axis=-1)

    def add_to_onnx(self, graph: "Graph") -> None:
        boards = graph.last
        graph.then("MatMul", self._weights)
        graph.then("Sub", [TURN_INPUT])
        graph.add("Concat", [boards, graph.last], axis=1)

    def sample_observations(self, count: int, random: np.random.Generator) -> Array:
        """Boards on which the players have taken turns to fill cells at random."""
        age = random.random((count, self._cells)).argsort(axis=1)
        is_taken = age < random.integers(self._cells, size=(count, 1))
        boards = np.stack([is_taken & (age % 2 == 1), is_taken & (age % 2 == 0)], axis=-1)
        return boards.reshape(count, -1).astype(np.float32)
