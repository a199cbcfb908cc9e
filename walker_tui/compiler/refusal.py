"""Why an env cannot be compiled."""

from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{Path(self.file).name}, line {self.line}"


class Unsupported(Exception):
    """`construct` completes the sentence "The compiler cannot take ..."."""

    def __init__(self, construct: str, place: Place | None = None, growing: str = "") -> None:
        super().__init__(construct)
        self.construct, self.place = construct, place
        self.growing = growing  # the name of a list that has no bound on its length
        self.callers: list[Place] = []  # the outermost first

    def __str__(self) -> str:
        return f"{self.construct} ({self.place})" if self.place else self.construct


class TooLarge(Unsupported):
    """It ends the compilation at once, where other refusals wait until a value is needed."""
