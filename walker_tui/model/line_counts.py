"""What a Connect Four network sees beside the board: the open lines that each move would join.

A dense network has to learn each of the 69 lines apart, and in minutes it learns too few. These
counts are the same wherever a line lies. They are matrix products, so that ONNX can hold them too.
"""

import numpy as np

from walker_tui.model.network import Array

HEIGHTS = 2  # the cell that a piece would land in, and the one that this would open
PICK = "bkrc,bprc->bkpc"  # board, kind of line, place, row, column


class LineCounts:
    def __init__(self, lines: Array) -> None:
        """`lines` is [line, row, column], and says which cells each one holds."""
        self.shape = rows, columns = lines.shape[1:]
        self.cells_of_lines = lines.reshape(len(lines), -1).astype(np.float32)
        # A line's code is the mover's pieces in it, plus `base` times the other player's.
        base = lines[0].sum() + 1
        worth, pieces = (
            np.array([[1], [base]], np.float32),
            np.arange(1, base - 1, dtype=np.float32),
        )
        self.to_codes = np.kron(self.cells_of_lines.T, worth)
        self.open_codes = (worth * pieces).reshape(-1, 1)
        self.to_heights = np.kron(np.tile(np.eye(columns), (rows, 1)), [[1], [1]]).astype("f4")
        # [place, row, 1]: the height of a column at which that row is that place
        self.heights = (np.arange(rows)[::-1] - np.arange(HEIGHTS)[:, None])[..., None]
        self.size = len(self.open_codes) * HEIGHTS * columns

    def after(self, boards: Array) -> Array:
        """Flat boards, each followed by its counts: [player, pieces, place, column]."""
        flat = boards.reshape(-1, len(self.to_codes)).astype(np.float32, copy=False)
        is_open = (flat @ self.to_codes)[:, None] == self.open_codes
        through = is_open.reshape(-1, is_open.shape[-1]).astype(np.float32) @ self.cells_of_lines
        through = through.reshape(len(flat), len(self.open_codes), *self.shape)
        places = ((flat @ self.to_heights)[:, None, None] == self.heights).astype(np.float32)
        counts = np.einsum(PICK, through, places)
        return np.concatenate([boards, counts.reshape(*boards.shape[:-1], self.size)], axis=-1)
