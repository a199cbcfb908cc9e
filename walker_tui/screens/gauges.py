"""Named numbers with a bar each, in as many columns as they need."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.content import Content

from walker_tui.screens.panes import MUTED, lines

MOST_CELLS = 8  # on each side of a bar's middle
GAP = "  "


class Reading(NamedTuple):
    name: str
    share: float  # of the range, from -1 to 1
    value: float


def gauges(readings: Sequence[Reading], width: int, height: int) -> tuple[Content, int]:
    """As many as fit, and their count. The bars shrink to make room for more columns."""
    names = max(len(each.name) for each in readings)
    values = max(len(f"{each.value:+.2f}") for each in readings)
    without_cells = names + len(" │ ") + values + len(GAP)
    fitting = max(1, (width + len(GAP)) // (without_cells + 2))
    shown = readings[: fitting * height]
    columns = -(-len(shown) // height)
    rows = -(-len(shown) // columns)
    cells = max(1, min(MOST_CELLS, ((width + len(GAP)) // columns - without_cells) // 2))
    drawn = [
        Content.assemble((f"{name:{names}} ", MUTED), _bar(share, cells), f" {value:+{values}.2f}")
        for name, share, value in shown
    ]
    return lines(Content(GAP).join(drawn[row::rows]) for row in range(rows)), len(shown)


def _bar(share: float, cells: int) -> Content:
    """It grows from the middle."""
    filled = round(abs(share) * cells)
    drawn, rest = ("█" * filled, "$text-primary"), ("·" * (cells - filled), MUTED)
    other = ("·" * cells, MUTED)
    if share < 0:
        return Content.assemble(rest, drawn, "│", other)
    return Content.assemble(other, "│", drawn, rest)
