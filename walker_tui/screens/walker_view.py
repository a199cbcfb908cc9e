"""Draws a walker's scene, with a camera that follows it."""

import math

import numpy as np

from walker_tui.envs.scene import Scene
from walker_tui.model.network import Array
from walker_tui.screens.canvas import Canvas

WALKER_INKS = ("soil", "lidar", "ground", "obstacle", "left-leg", "right-leg", "hull", "beam")
VIEW_METRES = np.array([7.0, 3.6])  # at least this much is in view
HULL_AT = np.array([0.33, 0.24])  # shares of the width and the height
CAMERA_LAG = 0.97  # a frame; the camera's height should not bob with each stride
CAMERA_SPAN = np.linspace(-2.5, 2.5, 11)  # metres around the hull
MARK_METRES = 5
BOX_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]
HATCH = np.array([[-depth, depth] for depth in range(3, 16, 2)])  # dots under each metre's mark


class WalkerView:
    def __init__(self, scene: Scene) -> None:
        self._camera_y = 0.0
        self.follow(scene, lag=0.0)

    def follow(self, scene: Scene, lag: float = CAMERA_LAG) -> None:
        self.scene = scene
        # A median, so that the camera does not dive into a pit.
        below = np.median(np.interp(scene.position[0] + CAMERA_SPAN, *scene.ground.T))
        self._camera_y = lag * self._camera_y + (1 - lag) * (below + 2.2)

    def paint(self, canvas: Canvas) -> None:
        scene = self.scene
        size = np.array([canvas.width, canvas.height])
        scale = (size / VIEW_METRES).min()  # dots a metre
        camera = np.array([scene.position[0], self._camera_y])
        spare_height = np.array([0, size[1] - scale * VIEW_METRES[1]])
        anchor = HULL_AT * (size - spare_height) + 0.7 * spare_height

        def seen(points: Array) -> Array:
            return np.asarray(anchor + (points - camera) * (scale, -scale))

        left = camera[0] - anchor[0] / scale
        metres = np.arange(math.floor(left - scene.start_x), left - scene.start_x + size[0] / scale)
        x = metres + scene.start_x
        tops = seen(np.array([x, np.interp(x, *scene.ground.T)]).T)
        canvas.dots(tops[:, None] + HATCH, "soil")
        for metre, across in zip(metres.tolist(), tops[:, 0].tolist(), strict=True):
            if metre >= 0 and metre % MARK_METRES == 0:
                canvas.label(int(across / 2), canvas.rows - 1, f"{metre:.0f} m", "ground")
        eye, ends = seen(scene.position), seen(scene.lidar_ends)
        dots_a_ray = int(np.abs(ends - eye).max() / 6) + 2
        canvas.dots(np.linspace(eye, ends, dots_a_ray), "lidar")
        canvas.line(seen(scene.ground), "ground")
        for corners in seen(scene.boxes[:, BOX_CORNERS]):
            if corners[1, 0] >= 0 and corners[0, 0] < canvas.width:
                canvas.shape(corners, "obstacle", filled=False)
        for limb in scene.legs[0]:
            canvas.shape(seen(limb), "left-leg", filled=False)  # told apart without colour too
        for limb in scene.legs[1]:
            canvas.shape(seen(limb), "right-leg")
        canvas.shape(seen(scene.hull), "hull")
        if scene.beam_x is not None:
            _paint_beam(canvas, seen(np.array([scene.beam_x, 0]))[0], camera[0] - scene.beam_x)


def _paint_beam(canvas: Canvas, across: float, metres_behind: float) -> None:
    if across >= 0:
        canvas.shape(
            np.array(
                [[across - 1, 0], [across, 0], [across, canvas.height], [across - 1, canvas.height]]
            ),
            "beam",
        )
    else:  # behind the view, where dots at the edge stand for it
        canvas.dots(np.array([[0, down] for down in range(0, canvas.height, 3)]), "beam")
    canvas.label(1, 1, f"laser {metres_behind:.1f} m", "beam")
