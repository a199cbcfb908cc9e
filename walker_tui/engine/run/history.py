"""A run's metrics over time, in bounded memory."""

import numpy as np

from walker_tui.arrays import Array

MOST_POINTS = 240

Series = dict[str, tuple[float, ...]]


class History:
    """Keeps means of equal runs of rows, and doubles their length whenever it fills up."""

    def __init__(self) -> None:
        self.load({})

    def load(self, series: Series) -> None:
        self._names = list(series)
        self._points: list[Array] = list(np.array(list(series.values())).T)
        self._gathering: list[list[float]] = []
        updates = series.get("update", ())
        self._rows_per_point = max(1, round(updates[1] - updates[0])) if len(updates) > 1 else 1
        self._series: Series | None = None

    def add(self, row: dict[str, float]) -> None:
        if list(row) != self._names:
            self._rename(list(row))
        self._gathering.append(list(row.values()))
        if len(self._gathering) < self._rows_per_point:
            return
        self._points.append(_mean(np.array(self._gathering)))
        self._gathering, self._series = [], None
        if len(self._points) == MOST_POINTS:
            self._points = list(_mean(np.array([self._points[::2], self._points[1::2]])))
            self._rows_per_point *= 2

    def _rename(self, names: list[str]) -> None:
        """Metrics that are only added to the end leave the past as it is."""
        if names[: len(self._names)] != self._names:
            self.load({})
        missing = [np.nan] * (len(names) - len(self._names))
        self._points = [np.append(point, missing) for point in self._points]
        self._gathering = [row + missing for row in self._gathering]
        self._names, self._series = names, None

    @property
    def series(self) -> Series:
        """The same object until a point is added, so that a chart can tell when to redraw."""
        if self._series is None:
            columns = map(tuple, np.array(self._points).T.tolist())
            self._series = dict(zip(self._names, columns, strict=False))
        return self._series

    def rewind(self, steps: int) -> None:
        self._points = [p for p in self._points if p[self._names.index("steps")] <= steps]
        self._gathering, self._series = [], None


def _mean(rows: Array) -> Array:
    """Over the first axis, leaving out what is missing."""
    known = np.isfinite(rows)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, rows, 0).sum(axis=0) / known.sum(axis=0))
