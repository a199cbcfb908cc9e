"""One line of `walker-tui check`."""

from walker_tui.engine.validation.finding import Finding

__all__ = ["Finding"]
