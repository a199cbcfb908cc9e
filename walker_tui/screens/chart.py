"""A line chart of one metric over training steps."""

import math
from typing import ClassVar

import numpy as np

from walker_tui.arrays import Array
from walker_tui.plugins.base import SharesChartSpec
from walker_tui.report import count, figure
from walker_tui.runs.snapshot import Snapshot
from walker_tui.screens.canvas import Canvas, Drawing

AXIS_COLUMNS = 8
COLUMNS_PER_TICK = 12


def round_ticks(low: float, high: float, most: int) -> list[float]:
    """At most `most` + 1 multiples of 1, 2 or 5 times a power of ten."""
    least_step = (high - low) / max(most, 1)
    power = 10.0 ** math.floor(math.log10(least_step))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least_step * 0.999)
    return [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


class Axes:
    """Draws the frame and its ticks, and places points inside it."""

    def __init__(
        self, canvas: Canvas, last_step: float, values: Array, unit: str = "steps"
    ) -> None:
        low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
        margin = max(0.03 * (high - low), 1e-3 * abs(high), 1e-9)
        self._low = np.array([0.0, low - margin])
        self._span = np.array([max(last_step, 1.0), high - low + 2 * margin])
        rows = canvas.rows - 1
        self._origin = np.array([2 * AXIS_COLUMNS, 4 * rows - 1])
        self._extent = np.array([canvas.width - 1, 0]) - self._origin

        for row in range(rows):
            canvas.label(AXIS_COLUMNS - 1, row, "│", "axis")
        for value in round_ticks(low - margin, high + margin, max(rows // 2, min(rows - 1, 5))):
            row = int(self.place(0, value)[1] / 4)
            canvas.label(0, row, f"{value:.4g}".rjust(AXIS_COLUMNS - 1) + "┤", "axis")
        baseline = "─" * (canvas.columns - AXIS_COLUMNS)
        canvas.label(AXIS_COLUMNS - 7, rows, f"{unit:>5} └{baseline}", "axis")
        for step in round_ticks(1, max(last_step, 10), canvas.columns // COLUMNS_PER_TICK):
            text = f" {count(step)} "
            centred = int(self.place(step, 0)[0] / 2) - len(text) // 2
            canvas.label(min(centred, canvas.columns - len(text)), rows, text, "axis")

    def place(self, steps: Array | float, values: Array | float) -> Array:
        points = np.array(np.broadcast_arrays(steps, values)).T
        return np.asarray(self._origin + (points - self._low) / self._span * self._extent)


class Chart(Drawing):
    INKS = ("spread", "goal", "curve", "axis", "score")
    COMPONENT_CLASSES: ClassVar[set[str]] = set(INKS)

    def __init__(self, metric: str, title: str) -> None:
        super().__init__()
        self.metric, self._title = metric, title
        self._snapshot: Snapshot | None = None

    def show(self, snapshot: Snapshot) -> None:
        before, self._snapshot = self._snapshot, snapshot
        if not before or before.history is not snapshot.history or before.scores != snapshot.scores:
            self.redraw()

    def _columns(self, *metrics: str) -> Array:
        """The steps and these metrics, where all of them are known."""
        assert self._snapshot
        history = self._snapshot.history
        length = len(history.get("steps", ()))
        table = np.array([history.get(name, [math.nan] * length) for name in ("steps", *metrics)])
        return np.asarray(table[:, np.isfinite(table).all(axis=0)])

    def paint(self, canvas: Canvas) -> None:
        if self._snapshot and canvas.rows > 1 and canvas.columns > AXIS_COLUMNS + 1:
            self._plot(canvas, self._snapshot)

    def _plot(self, canvas: Canvas, snapshot: Snapshot) -> None:
        steps, values = self._columns(self.metric)
        canvas.line(Axes(canvas, snapshot.steps, values).place(steps, values), "curve")
        title = f" {self._title} {figure(snapshot.metrics.get(self.metric), '.3g')} "
        canvas.label(max(AXIS_COLUMNS, canvas.columns - len(title)), 0, title, "curve")


class ReturnChart(Chart):
    def __init__(self) -> None:
        super().__init__("training_return", "training return")

    def _plot(self, canvas: Canvas, snapshot: Snapshot) -> None:
        steps, means = self._columns(self.metric)
        band_steps, middles, spreads = self._columns(self.metric, "training_return_std")
        goal = [] if snapshot.solved_score is None else [snapshot.solved_score]
        scores = [score.mean for score in snapshot.scores]
        lows, highs = middles - spreads, middles + spreads
        axes = Axes(canvas, snapshot.steps, np.concatenate([means, lows, highs, goal, scores]))

        if len(band_steps) > 1:
            edges = [axes.place(band_steps, lows), axes.place(band_steps, highs)[::-1]]
            canvas.shade(np.concatenate(edges), "spread")
        for level in goal:
            dashes = np.linspace(0, max(snapshot.steps, 1), canvas.columns - AXIS_COLUMNS)
            canvas.dots(axes.place(dashes, level), "goal")
        canvas.line(axes.place(steps, means), "curve")
        for score in snapshot.scores:
            x, y = axes.place(score.steps, score.mean)
            canvas.label(int(x / 2), int(y / 4), "◆", "score")

        column, row = canvas.columns, canvas.rows - 2
        legend = [(" ─ training ± sd", "curve"), (" ◆ stock score", "score")]
        legend += [(" ┄ solved", "goal") for _ in goal]
        for text, ink in reversed(legend):
            column -= len(text)
            if column > AXIS_COLUMNS:
                canvas.label(column, row, text, ink)


class SharesChart(Chart):
    SHARE_INKS = ("goal", "score", "curve")

    def __init__(self, spec: SharesChartSpec) -> None:
        super().__init__(next(iter(spec.labels)), spec.title)
        self._shares = list(zip(spec.labels.items(), self.SHARE_INKS, strict=False))

    def _plot(self, canvas: Canvas, snapshot: Snapshot) -> None:
        axes, column = Axes(canvas, snapshot.steps, np.array([0, 1])), canvas.columns
        for (metric, label), ink in reversed(self._shares):  # the legend grows leftwards
            canvas.line(axes.place(*self._columns(metric)), ink)
            text = f" {figure(snapshot.metrics.get(metric), '.0%')} {label}"
            column -= len(text)
            canvas.label(max(column, AXIS_COLUMNS), canvas.rows // 2, text, ink)
        title = f" {self._title}"
        canvas.label(canvas.columns - len(title), canvas.rows // 2 - 1, title, "axis")
