"""The run's newest saved policy at play, as shapes for the web page."""

import time
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.engine.policy import Policy
from walker_tui.errors import WalkerError
from walker_tui.plugins import task_for
from walker_tui.report.formats import readable

if TYPE_CHECKING:
    from walker_tui.screens.view import View

COLUMNS, ROWS = 110, 20  # as if it were a terminal
LONGEST_CATCH_UP_SECONDS = 0.25
LAST_STEP_SECONDS = 0.7  # for which an episode's end stays in view


class Sketch:
    """A `Surface` that only notes what is drawn on it."""

    columns, rows, width, height = COLUMNS, ROWS, 2 * COLUMNS, 4 * ROWS

    def __init__(self) -> None:
        self.shapes: list[dict[str, Any]] = []

    def _add(self, kind: str, points: Array, ink: str) -> None:
        flat = np.round(points.astype(float), 1).reshape(-1, 2).tolist()
        self.shapes.append({"kind": kind, "points": flat, "ink": ink})

    def line(self, points: Array, ink: str) -> None:
        self._add("line", points, ink)

    def dots(self, points: Array, ink: str) -> None:
        self._add("dots", points, ink)

    def shape(self, points: Array, ink: str, *, filled: bool = True) -> None:
        self._add("filled" if filled else "hollow", points, ink)

    def label(self, column: int, row: int, text: str, ink: str) -> None:
        self._add("text", np.array([2 * column, 4 * row + 3]), ink)
        self.shapes[-1]["text"] = text


class LiveScene:
    """It plays only while a page asks for frames, and all pages see the same episode."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._view: View | None = None
        self._played_to = 0.0

    def frame(self, policy: Policy | None) -> dict[str, object] | None:
        """None for an env that has no view, since its own frames may be slow to draw."""
        if policy is None or task_for(policy.env).view() is None:
            return None
        sketch = Sketch()
        try:
            with self._lock:
                view = self._play(policy)
                view.paint(sketch)
                caption = view.caption()
        except WalkerError as error:
            caption = readable(str(error))
        return {"size": [sketch.width, sketch.height], "shapes": sketch.shapes, "caption": caption}

    def _begin(self, policy: Policy, seed: int) -> "View":
        from walker_tui.engine.evaluation.player import Player

        if self._view:
            self._view.player.close()
        view_class, self._view = task_for(policy.env).view(), None
        assert view_class
        self._view, self._played_to = view_class(Player(policy.recipe, seed)), time.perf_counter()
        return self._view

    def _play(self, policy: Policy) -> "View":
        view, now = self._view, time.perf_counter()
        if view is None or not policy.recipe.is_like(view.player.recipe):
            return self._begin(policy, 0)
        player = view.player
        if player.ended or view.is_stuck():
            is_over = now > self._played_to + LAST_STEP_SECONDS
            return self._begin(policy, player.seed + 1) if is_over else view
        step_seconds = 1 / player.steps_per_second
        self._played_to = max(self._played_to, now - LONGEST_CATCH_UP_SECONDS - step_seconds)
        while self._played_to + step_seconds <= now and not player.ended:
            player.step(policy)
            self._played_to += step_seconds
        view.update()
        return view
