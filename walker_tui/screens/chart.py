"""Draws a chart in braille."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from walker_tui.arrays import Array
from walker_tui.plugins.base import ChartSpec
from walker_tui.report.charts import Plot, Spec, latest_value, metric_of, plot_of
from walker_tui.runs.snapshot import Snapshot
from walker_tui.screens.canvas import Canvas, Drawing

LEAST_AXIS_COLUMNS = 7
COLUMNS_PER_TICK = 12


class Axes:
    """Draws the frame and its ticks, from row `top` down, and places points inside it."""

    def __init__(self, canvas: Canvas, plot: Plot, unit: str = "steps", top: int = 0) -> None:
        self._plot, rows = plot, canvas.rows - 1
        ticks = plot.value_ticks(max((rows - top) // 2, min(rows - top - 1, 5)))
        self.columns = columns = max([LEAST_AXIS_COLUMNS, *(len(text) + 1 for _, text in ticks)])
        self._origin = np.array([2 * columns, 4 * rows - 1])
        self._extent = np.array([canvas.width - 1, 4 * top]) - self._origin

        for row in range(top, rows):
            canvas.label(columns - 1, row, "│", "axis")
        for share, text in ticks:
            row = int(self._dots(share)[1] / 4)
            canvas.label(0, row, f"{text}┤".rjust(columns), "axis")
        baseline = "─" * (canvas.columns - columns)
        canvas.label(columns - 7, rows, f"{unit:>5} └{baseline}", "axis")
        for share, label in plot.step_ticks(max(canvas.columns // COLUMNS_PER_TICK, 2)):
            text = f" {label} "
            centred = int(self._dots(share)[0] / 2) - len(text) // 2
            canvas.label(min(centred, canvas.columns - len(text)), rows, text, "axis")

    def _dots(self, shares: Array | float) -> Array:
        return np.asarray(self._origin + shares * self._extent)

    def place(self, points: Array) -> Array:
        return self._dots(self._plot.place(points))


class Chart(Drawing):
    INKS = ("spread", "goal", "curve", "axis", "score")
    COMPONENT_CLASSES: ClassVar[set[str]] = set(INKS)

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.metric, self.spec = metric_of(spec), spec
        self._snapshot: Snapshot | None = None

    def show(self, snapshot: Snapshot) -> None:
        before, self._snapshot = self._snapshot, snapshot
        if (
            not before
            or before.history is not snapshot.history
            or (before.scores, before.state) != (snapshot.scores, snapshot.state)
        ):
            self.redraw()

    def paint(self, canvas: Canvas) -> None:
        if not (self._snapshot and canvas.rows > 2 and canvas.columns > LEAST_AXIS_COLUMNS + 1):
            return
        spec, plot = self.spec, plot_of(self.spec, self._snapshot)
        _draw_plot(canvas, Axes(canvas, plot, top=1), plot)
        value = latest_value(spec, self._snapshot) if isinstance(spec, ChartSpec) else ""
        _write_heading(canvas, spec.title, value, plot.legend)


def draw_goals(canvas: Canvas, axes: Axes, plot: Plot) -> None:
    dashes = max(canvas.columns - axes.columns, 0)
    for goal in plot.near_goals:
        ends = [0, goal], [max(plot.last_step, 1), goal]
        canvas.dots(axes.place(np.linspace(*ends, dashes)), "goal")


def _draw_plot(canvas: Canvas, axes: Axes, plot: Plot) -> None:
    if len(plot.band) > 2:
        canvas.shade(axes.place(plot.band), "spread")
    draw_goals(canvas, axes, plot)
    for line in plot.lines:
        canvas.line(axes.place(line.points), line.ink)
    for x, y in axes.place(plot.marks):
        canvas.label(int(x / 2), int(y / 4), "◆", "score")


def _write_heading(
    canvas: Canvas, title: str, value: str, legend: Sequence[tuple[str, str]]
) -> None:
    """Above the plot. The value is never cut, and the legend is shortened from its left."""
    needed = len(value) if value else sum(len(text) + 2 for text, _ in legend)
    if len(title) + 1 + needed > canvas.columns:
        title = title.split()[-1][: max(canvas.columns - len(value) - 1, 0)]
    canvas.label(0, 0, title[:1].upper() + title[1:], "axis")
    canvas.label(len(title) + 1, 0, value, "curve")
    column = canvas.columns + 1
    for text, ink in reversed(legend):
        column -= len(text) + 2
        if column > len(title) + 1 + len(value):
            canvas.label(column, 0, text, ink)
