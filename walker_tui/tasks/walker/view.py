"""Draws a walker's scene, with a camera that follows it."""

import math
from typing import TYPE_CHECKING

import numpy as np
from textual.content import Content

from walker_tui.arrays import Array
from walker_tui.screens.canvas import Canvas
from walker_tui.screens.panes import Row
from walker_tui.screens.view import View
from walker_tui.tasks.walker.scene import read_scene

if TYPE_CHECKING:
    from walker_tui.engine.evaluation.player import Player

VIEW_METRES = np.array([7.0, 3.6])  # at least this much is in view
HULL_AT = np.array([0.33, 0.24])  # shares of the width and the height
CAMERA_LAG = 0.97  # a frame; the camera's height should not bob with each stride
CAMERA_SPAN = np.linspace(-2.5, 2.5, 11)  # metres around the hull
CAMERA_METRES = 2.2  # above the ground
MARK_METRES = 5
BOX_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]
HATCH = np.array([[-depth, depth] for depth in range(3, 16, 2)])  # dots under each metre's mark
STUCK_METRES, STUCK_STEPS = 0.5, 150  # a walker is stuck if it gains less than this in so long


class WalkerView(View):
    seed_label = "terrain"
    action_names = ("Left hip", "Left knee", "Right hip", "Right knee")
    details_title = "Contacts"

    def __init__(self, player: "Player") -> None:
        super().__init__(player)
        self.scene = read_scene(player.env)
        self._camera_y = self._wanted_camera_y()
        self._milestone_metres, self._milestone_step = self.scene.distance, 0

    def _wanted_camera_y(self) -> float:
        # A median, so that the camera does not dive into a pit.
        heights = np.interp(self.scene.position[0] + CAMERA_SPAN, *self.scene.ground.T)
        return float(np.median(heights)) + CAMERA_METRES

    def update(self) -> None:
        self.scene = read_scene(self.player.env)
        self._camera_y = CAMERA_LAG * self._camera_y + (1 - CAMERA_LAG) * self._wanted_camera_y()
        if self.scene.distance > self._milestone_metres + STUCK_METRES:
            self._milestone_metres, self._milestone_step = self.scene.distance, self.player.steps

    def is_stuck(self) -> bool:
        return self.player.steps > self._milestone_step + STUCK_STEPS

    def caption(self) -> str:
        return f"{self.scene.distance:z.1f} m  {super().caption()}"

    def detail_rows(self) -> list[Row]:
        down, up = Content.styled("● down", "$text-success"), Content("○ up")
        feet = zip(("Left", "Right"), self.scene.feet_down, strict=True)
        return [(side, down if is_down else up) for side, is_down in feet]

    def paint(self, canvas: Canvas) -> None:
        scene = self.scene
        size = np.array([canvas.width, canvas.height])
        scale = (size / VIEW_METRES).min()  # dots a metre
        camera = np.array([scene.position[0], self._camera_y])
        spare_height = np.array([0, size[1] - scale * VIEW_METRES[1]])
        anchor = HULL_AT * (size - spare_height) + 0.7 * spare_height

        def to_dots(points: Array) -> Array:
            return np.asarray(anchor + (points - camera) * (scale, -scale))

        left = camera[0] - anchor[0] / scale
        metres = np.arange(math.floor(left - scene.start_x), left - scene.start_x + size[0] / scale)
        x = metres + scene.start_x
        tops = to_dots(np.array([x, np.interp(x, *scene.ground.T)]).T)
        canvas.dots(tops[:, None] + HATCH, "muted")
        for metre, across in zip(metres.tolist(), tops[:, 0].tolist(), strict=True):
            if metre >= 0 and metre % MARK_METRES == 0:
                canvas.label(int(across / 2), canvas.rows - 1, f"{metre:.0f} m", "success")
        eye, ends = to_dots(scene.position), to_dots(scene.lidar_ends)
        dots_per_ray = int(np.abs(ends - eye).max() / 6) + 2
        canvas.dots(np.linspace(eye, ends, dots_per_ray), "faint-alert")
        canvas.line(to_dots(scene.ground), "success")
        for corners in to_dots(scene.boxes[:, BOX_CORNERS]):
            if corners[1, 0] >= 0 and corners[0, 0] < canvas.width:
                canvas.shape(corners, "scenery", filled=False)
        for limb in scene.legs[0]:
            canvas.shape(to_dots(limb), "accent", filled=False)  # told apart without colour too
        for limb in scene.legs[1]:
            canvas.shape(to_dots(limb), "primary")
        canvas.shape(to_dots(scene.hull), "subject")
        if scene.beam_x is not None:
            _paint_beam(canvas, to_dots(np.array([scene.beam_x, 0]))[0], camera[0] - scene.beam_x)


def _paint_beam(canvas: Canvas, across: float, metres_behind: float) -> None:
    if across >= 0:
        left, bottom = across - 1, canvas.height
        canvas.shape(np.array([[left, 0], [across, 0], [across, bottom], [left, bottom]]), "alert")
    else:  # behind the view, where dots at the edge stand for it
        canvas.dots(np.array([[0, down] for down in range(0, canvas.height, 3)]), "alert")
    canvas.label(1, 1, f"laser {metres_behind:.1f} m", "alert")
