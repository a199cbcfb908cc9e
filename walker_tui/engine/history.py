"""A run's metrics over time, in bounded memory."""

import numpy as np

from walker_tui.model.network import Array

MOST_POINTS = 240


class History:
    """Keeps means of equal runs of rows, and doubles their length whenever it fills up."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._points: list[Array] = []
        self._gathering: list[list[float]] = []
        self._rows_a_point = 1

    def add(self, row: dict[str, float]) -> None:
        self._names = list(row)
        self._gathering.append(list(row.values()))
        if len(self._gathering) < self._rows_a_point:
            return
        self._points.append(_mean(np.array(self._gathering)))
        self._gathering.clear()
        if len(self._points) == MOST_POINTS:
            self._points = list(_mean(np.array([self._points[::2], self._points[1::2]])))
            self._rows_a_point *= 2

    def series(self) -> dict[str, tuple[float, ...]]:
        return dict(zip(self._names, map(tuple, np.array(self._points).T.tolist()), strict=False))

    def rewind(self, steps: int) -> None:
        self._gathering.clear()
        self._points = [
            point for point in self._points if point[self._names.index("steps")] <= steps
        ]


def _mean(rows: Array) -> Array:
    """Over the first axis, leaving out what is missing."""
    return np.asarray(np.ma.masked_invalid(rows).mean(axis=0).filled(np.nan))
