"""Shows a walker, with a camera that follows it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from textual.content import Content

from walker_tui.arrays import Array
from walker_tui.report.surface import Surface
from walker_tui.screens.panes import Row
from walker_tui.screens.view import View
from walker_tui.tasks.walker.design import design_of
from walker_tui.tasks.walker.drawing import Painter
from walker_tui.tasks.walker.scene import read_scene

if TYPE_CHECKING:
    from PIL.Image import Image

    from walker_tui.engine.evaluation.player import Player

VIEW_METRES = np.array([7.0, 3.6])  # at least this much is in view, for legs of the stock length
RACE_METRES, RACER_AT = np.array([11.0, 5.0]), np.array([0.6, 0.4])
CAMERA_LAG = 0.97  # a frame; the camera's height should not bob with each stride
CAMERA_SPAN = np.linspace(-2.5, 2.5, 11)  # metres around the hull
CAMERA_METRES = 2.2  # above the ground
STUCK_METRES, STUCK_STEPS = 0.5, 150  # a walker is stuck if it gains less than this in so long
SHOVE_IMPULSE = 10.0  # newton-seconds, which change the stock walker's speed by 1.5 m/s
ARROW_STEPS = 15


class WalkerView(View):
    seed_label = "terrain"
    action_names = ("Left hip", "Left knee", "Right hip", "Right knee")
    details_title = "Contacts"
    can_be_shoved = shares_scene = True

    def __init__(self, player: "Player") -> None:
        super().__init__(player)
        design = design_of(player.recipe)
        self._stature = max(1.0, (design.thigh_length + design.shin_length) / 2)
        self.scene = read_scene(player.env)
        self._camera_y = self._wanted_camera_y()
        self._milestone_metres, self._milestone_step = self.scene.distance, 0
        self._push, self._pushed_at = 0, 0

    def _wanted_camera_y(self) -> float:
        # A median, so that the camera does not dive into a pit.
        heights = np.interp(self.scene.position[0] + CAMERA_SPAN, *self.scene.ground.T)
        return float(np.median(heights)) + CAMERA_METRES * self._stature

    @property
    def _camera(self) -> Array:
        return np.array([self.scene.position[0], self._camera_y])

    def update(self) -> None:
        self.scene = read_scene(self.player.env, self.scene)
        self._camera_y = CAMERA_LAG * self._camera_y + (1 - CAMERA_LAG) * self._wanted_camera_y()
        if self.scene.distance > self._milestone_metres + STUCK_METRES:
            self._milestone_metres, self._milestone_step = self.scene.distance, self.player.steps

    def is_stuck(self) -> bool:
        return self.player.steps > self._milestone_step + STUCK_STEPS

    def shove(self, direction: int) -> None:
        walker: Any = self.player.env.unwrapped
        impulse = (direction * SHOVE_IMPULSE, 0)
        walker.hull.ApplyLinearImpulse(impulse, walker.hull.worldCenter, True)
        self._push, self._pushed_at = direction, self.player.steps
        self._milestone_metres, self._milestone_step = self.scene.distance, self.player.steps

    def caption(self) -> str:
        return f"{self.scene.distance:z.1f} m  {super().caption()}"

    def detail_rows(self) -> list[Row]:
        down, up = Content.styled("● down", "$text-success"), Content("○ up")
        feet = zip(("Left", "Right"), self.scene.feet_down, strict=True)
        return [(side, down if is_down else up) for side, is_down in feet]

    def _paint_self(self, painter: Painter) -> None:
        painter.ground(self.scene)
        painter.walker(self.scene)
        painter.beam(self.scene)
        if self._push and self.player.steps < self._pushed_at + ARROW_STEPS:
            painter.push(self.scene, self._push)

    def paint(self, canvas: Surface) -> None:
        painter = Painter(canvas, self._camera, VIEW_METRES * self._stature)
        painter.lidar(self.scene)
        self._paint_self(painter)

    def paint_race(self, canvas: Surface, racers: Mapping[str, Self]) -> None:
        painter = Painter(canvas, self._camera, RACE_METRES * self._stature, RACER_AT)
        for number, (name, racer) in enumerate(racers.items()):
            if abs(racer.scene.distance - self.scene.distance) < canvas.columns / 2:
                painter.ghost(racer.scene)
                painter.name(racer.scene, name, "caption" if racer is self else "muted", number)
        self._paint_self(painter)

    def race_picture(self, racers: Mapping[str, Self], colours: Sequence[str]) -> "Image":
        from walker_tui.tasks.walker.race_picture import race_picture

        # The camera keeps to whichever is in front, so that it never jumps.
        front = max(racers.values(), key=lambda racer: racer.scene.distance)
        camera = np.array([front.scene.position[0], self._steady_height(front)])
        return race_picture(camera, {name: each.scene for name, each in racers.items()}, colours)

    def _steady_height(self, front: Self) -> float:
        span = front.scene.position[0] + np.linspace(-15, 6, 64)
        return float(np.interp(span, *self.scene.ground.T).mean()) + CAMERA_METRES
