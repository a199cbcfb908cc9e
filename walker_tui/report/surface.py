"""What a view draws on: the terminal's canvas, or a sketch for the web page."""

from typing import Protocol

import numpy as np

from walker_tui.arrays import Array


class Surface(Protocol):
    """Points are [..., xy] in dots from the top left. A character is two dots by four."""

    columns: int
    rows: int
    width: int
    height: int

    def line(self, points: Array, ink: str) -> None: ...

    def dots(self, points: Array, ink: str) -> None: ...

    def shape(self, points: Array, ink: str, *, filled: bool = True) -> None: ...

    def label(self, column: int, row: int, text: str, ink: str) -> None: ...


def square_frame(canvas: Surface, ink: str) -> tuple[Array, int]:
    """Draws the largest square that fits under the caption. Returns its corner and its side."""
    side = max(1, min(canvas.width, canvas.height - 4) - 3)
    corner = np.array([(canvas.width - side) // 2, 5])
    around = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    canvas.line(corner - 1 + around * (side + 2), ink)
    return corner, side
