"""One line of `walker-tui check`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    section: str
    name: str
    error: float
    limit: float

    @property
    def passed(self) -> bool:
        return self.error <= self.limit  # false for NaN
