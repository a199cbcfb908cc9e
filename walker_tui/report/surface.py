"""What a view draws on: the terminal's canvas, or a sketch for the web page."""

from typing import Protocol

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
