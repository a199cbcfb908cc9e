"""Several curves in one chart, as text that needs no app."""

from collections.abc import Sequence

import numpy as np
from rich.segment import Segment, Segments
from rich.style import Style

from walker_tui.experiments.comparison import metric_title
from walker_tui.experiments.curve import Curve
from walker_tui.report.charts import Line, Plot
from walker_tui.screens.canvas import Canvas
from walker_tui.screens.chart import LEAST_AXIS_COLUMNS, Axes, draw_goals

COLOURS = ("cyan", "yellow", "magenta", "green", "blue", "red")
MARGIN_COLUMNS = 3  # for each curve's name, which tells them apart without colour too


def colour_of(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def overlay_title(metric: str, scored: str) -> str:
    marks = ", ◆ stock scores, ⠄⠄ solved" if metric == scored else ""
    return f"{metric_title(metric)} (interquartile mean){marks}"


def overlay(
    curves: Sequence[Curve | None], goals: Sequence[float], unit: str, columns: int, rows: int
) -> Segments:
    drawn = {
        colour_of(n) + curve.name: (colour_of(n), curve) for n, curve in enumerate(curves) if curve
    }
    if not drawn or columns < 3 * LEAST_AXIS_COLUMNS or rows < 4:
        return Segments([])
    inks = ("goal", *COLOURS, "axis")
    canvas = Canvas(columns, rows, inks)
    lines = [Line(np.array([curve.when, curve.middle]).T) for _, curve in drawn.values()]
    tests = np.concatenate([curve.tests for _, curve in drawn.values()])
    end = max([*(line.points[-1, 0] for line in lines), *tests[:, 0]])
    room = columns - LEAST_AXIS_COLUMNS
    plot = Plot(end * room / (room - MARGIN_COLUMNS), lines, marks=tests, goals=goals)
    axes = Axes(canvas, plot, unit)
    draw_goals(canvas, axes, plot)
    for (colour, curve), line in zip(drawn.values(), lines, strict=True):
        points = axes.place(line.points)
        canvas.line(points, colour)
        for x, y in axes.place(curve.tests):
            canvas.label(int(x / 2), int(y / 4), "◆", colour)
        canvas.label(int(points[-1, 0] / 2) + 1, int(points[-1, 1] / 4), curve.name, colour)
    styles = [Style(), Style(dim=True), *(Style(color=name) for name in COLOURS), Style(dim=True)]
    return Segments(part for strip in canvas.strips(styles) for part in (*strip, Segment.line()))
