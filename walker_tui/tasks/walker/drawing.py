"""Paints a walker's scene in the terminal."""

import math

import numpy as np

from walker_tui.arrays import Array
from walker_tui.report.surface import Surface
from walker_tui.tasks.walker.scene import Scene

HULL_AT = np.array([0.33, 0.24])  # shares of the width and the height
MARK_METRES = 5
HATCH = np.array([[-depth, depth] for depth in range(3, 16, 2)])  # dots under each metre's mark
NAME_METRES, NAME_ROWS = 1.0, 6
ARROW = np.array([[-1.2, 0], [0, 0], [-0.3, 0.25], [0, 0], [-0.3, -0.25]])  # to the right


class Painter:
    def __init__(
        self, canvas: Surface, camera: Array, metres: Array, hull_at: Array = HULL_AT
    ) -> None:
        """At least `metres` across and up are in view, with the point `camera` at `hull_at`."""
        self._canvas, self._camera = canvas, camera
        size = np.array([canvas.width, canvas.height])
        self._scale = (size / metres).min()  # dots a metre
        spare_height = np.array([0, size[1] - self._scale * metres[1]])
        self._anchor = hull_at * (size - spare_height) + 0.7 * spare_height

    def to_dots(self, points: Array) -> Array:
        return np.asarray(self._anchor + (points - self._camera) * (self._scale, -self._scale))

    def ground(self, scene: Scene) -> None:
        canvas = self._canvas
        left = self._camera[0] - self._anchor[0] / self._scale
        right = left + canvas.width / self._scale
        metres = np.arange(math.floor(left - scene.start_x), right - scene.start_x)
        x = metres + scene.start_x
        tops = self.to_dots(np.array([x, np.interp(x, *scene.ground.T)]).T)
        canvas.dots(tops[:, None] + HATCH, "muted")
        for metre, across in zip(metres.tolist(), tops[:, 0].tolist(), strict=True):
            if metre >= 0 and metre % MARK_METRES == 0:
                canvas.label(int(across / 2), canvas.rows - 1, f"{metre:.0f} m", "success")
        first, last = np.searchsorted(scene.ground[:, 0], [left, right])
        canvas.line(self.to_dots(scene.ground[max(first - 1, 0) : last + 1]), "success")
        for corners in self.to_dots(scene.box_outlines):
            if corners[1, 0] >= 0 and corners[0, 0] < canvas.width:
                canvas.shape(corners, "scenery", filled=False)

    def lidar(self, scene: Scene) -> None:
        eye, ends = self.to_dots(scene.position), self.to_dots(scene.lidar_ends)
        dots_per_ray = int(np.abs(ends - eye).max() / 6) + 2
        self._canvas.dots(np.linspace(eye, ends, dots_per_ray), "faint-alert")

    def walker(self, scene: Scene) -> None:
        for limb in scene.legs[0]:  # hollow, to tell the legs apart without colour too
            self._canvas.shape(self.to_dots(limb), "accent", filled=False)
        for limb in scene.legs[1]:
            self._canvas.shape(self.to_dots(limb), "primary")
        self._canvas.shape(self.to_dots(scene.hull), "subject")

    def ghost(self, scene: Scene) -> None:
        for shape in (*scene.legs[0], *scene.legs[1], scene.hull):
            self._canvas.shape(self.to_dots(shape), "muted", filled=False)

    def name(self, scene: Scene, text: str, ink: str, number: int) -> None:
        """Each `number` keeps to one of the rows above the walkers, so that names do not jump."""
        lowest = max(int((self._anchor[1] - NAME_METRES * self._scale) / 4), 1)
        column = int(self.to_dots(scene.position)[0] / 2) - len(text) // 2
        self._canvas.label(column, lowest - number % min(lowest, NAME_ROWS), text, ink)

    def push(self, scene: Scene, direction: int) -> None:
        arrow = (ARROW - [1.3, 0]) * [direction, 1]
        self._canvas.line(self.to_dots(scene.position + arrow), "alert")

    def beam(self, scene: Scene) -> None:
        if scene.beam_x is None:
            return
        canvas, across = self._canvas, self.to_dots(np.array([scene.beam_x, 0]))[0]
        if across >= 0:
            left, bottom = across - 1, canvas.height
            corners = [[left, 0], [across, 0], [across, bottom], [left, bottom]]
            canvas.shape(np.array(corners), "alert")
        else:  # behind the view, where dots at the edge stand for it
            canvas.dots(np.array([[0, down] for down in range(0, canvas.height, 3)]), "alert")
        canvas.label(1, 1, f"laser {scene.position[0] - scene.beam_x:.1f} m", "alert")
