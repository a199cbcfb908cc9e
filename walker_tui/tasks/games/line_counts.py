"""What a Connect Four network sees beside the board: the open lines that each move would join.

A dense network has to learn each of the 69 lines apart, and in minutes it learns too few. These
counts are the same wherever a line lies. They are matrix products, so that ONNX can hold them too.
"""

from typing import TYPE_CHECKING

import numpy as np

from walker_tui.arrays import Array

if TYPE_CHECKING:
    from walker_tui.networks.onnx_graph import Graph

HEIGHTS = 2  # the cell that a piece would land in, and the one that this would open
PICK = "bkrc,bprc->bkpc"  # board, kind of line, place, row, column


class LineCounts:
    def __init__(self, lines: Array) -> None:
        """`lines` is [line, row, column], and says which cells each one holds."""
        self.shape = rows, columns = lines.shape[1:]
        self.cells_of_lines = lines.reshape(len(lines), -1).astype(np.float32)
        # A line's code is the mover's pieces in it, plus `base` times the other player's.
        base = lines[0].sum() + 1
        worth = np.array([[1], [base]], np.float32)
        pieces = np.arange(1, base - 1, dtype=np.float32)
        self.to_codes = np.kron(self.cells_of_lines.T, worth)
        self.open_codes = (worth * pieces).reshape(-1, 1)
        self.to_heights = np.kron(np.tile(np.eye(columns), (rows, 1)), [[1], [1]]).astype("f4")
        # [place, row, 1]: the height of a column at which that row is that place
        self.heights = (np.arange(rows)[::-1] - np.arange(HEIGHTS)[:, None])[..., None]
        self.size = len(self.open_codes) * HEIGHTS * columns

    def append_to(self, observations: Array) -> Array:
        """Flat boards, each followed by its counts: [player, pieces, place, column]."""
        boards = observations
        flat = boards.reshape(-1, len(self.to_codes)).astype(np.float32, copy=False)
        is_open = (flat @ self.to_codes)[:, None] == self.open_codes
        through = is_open.reshape(-1, is_open.shape[-1]).astype(np.float32) @ self.cells_of_lines
        through = through.reshape(len(flat), len(self.open_codes), *self.shape)
        places = ((flat @ self.to_heights)[:, None, None] == self.heights).astype(np.float32)
        counts = np.einsum(PICK, through, places)
        return np.concatenate([boards, counts.reshape(*boards.shape[:-1], self.size)], axis=-1)

    def add_to_onnx(self, graph: "Graph") -> None:
        boards = graph.last

        def add_matches(matrix: Array, wanted: Array) -> str:
            graph.add("MatMul", [boards, graph.constant(matrix)])
            graph.then("Unsqueeze", range(1, wanted.ndim), of=np.int64)
            return graph.then_equal(wanted)

        add_matches(self.to_codes, self.open_codes)
        graph.then("MatMul", self.cells_of_lines)
        through = graph.then("Reshape", [0, 0, *self.shape], of=np.int64)
        places = add_matches(self.to_heights, self.heights)
        graph.add("Einsum", [through, places], equation=PICK)
        graph.then("Flatten")
        graph.add("Concat", [boards, graph.last], axis=1)

    def sample_observations(self, count: int, random: np.random.Generator) -> Array:
        """Boards with a random pile in each column."""
        rows, columns = self.shape
        is_taken = np.arange(rows)[::-1, None] < random.integers(rows + 1, size=(count, 1, columns))
        is_own = random.random(is_taken.shape) < 0.5
        boards = np.stack([is_taken & is_own, is_taken & ~is_own], axis=-1)
        return boards.reshape(count, -1).astype(np.float32)
