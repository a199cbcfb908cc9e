"""Several curves in one chart, as text that needs no app."""

from collections.abc import Sequence

import numpy as np
from rich.segment import Segment, Segments
from rich.style import Style

from walker_tui.experiments.curve import Curve
from walker_tui.screens.canvas import Canvas
from walker_tui.screens.chart import AXIS_COLUMNS, Axes

COLOURS = ("cyan", "yellow", "magenta", "green", "blue", "red")
MARGIN_COLUMNS = 3  # for each curve's name, which tells them apart without colour too


def colour_of(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def overlay(
    curves: Sequence[Curve | None], goals: Sequence[float], unit: str, columns: int, rows: int
) -> Segments:
    drawn = {
        colour_of(n) + curve.name: (colour_of(n), curve) for n, curve in enumerate(curves) if curve
    }
    if not drawn or columns < 3 * AXIS_COLUMNS or rows < 4:
        return Segments([])
    inks = ("goal", *COLOURS, "axis")
    canvas = Canvas(columns, rows, inks)
    levels = [
        np.array(goals),
        *(part for _, c in drawn.values() for part in (c.middle, c.tests[:, 1])),
    ]
    end = max(np.max([curve.when[-1], *curve.tests[:, 0]]) for _, curve in drawn.values())
    room = columns - AXIS_COLUMNS
    axes = Axes(canvas, end * room / (room - MARGIN_COLUMNS), np.concatenate(levels), unit)
    for goal in goals:
        canvas.dots(axes.place(np.linspace(0, end, room), goal), "goal")
    for colour, curve in drawn.values():
        points = axes.place(curve.when, curve.middle)
        canvas.line(points, colour)
        for x, y in axes.place(*curve.tests.T):
            canvas.label(int(x / 2), int(y / 4), "◆", colour)
        canvas.label(int(points[-1, 0] / 2) + 1, int(points[-1, 1] / 4), curve.name, colour)
    styles = [Style(), Style(dim=True), *(Style(color=name) for name in COLOURS), Style(dim=True)]
    return Segments(part for strip in canvas.strips(styles) for part in (*strip, Segment.line()))
