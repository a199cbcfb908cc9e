"""A planar body in the terminal."""

from typing import TYPE_CHECKING, Any

import numpy as np

from walker_tui.report.surface import Surface
from walker_tui.screens.view import View, usual_caption
from walker_tui.tasks.mujoco.drawing import Camera, limbs_of

if TYPE_CHECKING:
    from walker_tui.engine.evaluation.player import Player

SHOVE_SPEED = 1.0  # metres a second


class PlanarView(View):
    can_be_shoved = True

    def __init__(self, player: "Player") -> None:
        super().__init__(player)
        stock: Any = player.env.unwrapped
        self._model, self._data = stock.model, stock.data
        self._camera = Camera(stock.model, stock.data)

    def paint(self, canvas: Surface) -> None:
        camera, model, data = self._camera, self._model, self._data
        camera.aim(data, canvas.width, canvas.height)
        if camera.floor is not None:
            level = camera.project(np.array([0, camera.floor]))[1]
            canvas.line(np.array([[0, level], [canvas.width, level]]), "scenery")
            marks = camera.metre_marks()
            for metres, (x, _) in zip(marks[:, 0], camera.project(marks), strict=True):
                canvas.line(np.array([[x, level], [x, level + 2]]), "scenery")
                if metres % 5 == 0:
                    canvas.label(int(x / 2) + 1, canvas.rows - 1, f"{int(metres)} m", "muted")
        limbs = limbs_of(model, data)
        for limb in limbs:
            # A model tells its limbs apart by colour, such as Walker2d's two legs.
            ink = "subject" if limb.colour == limbs[0].colour else "accent"
            canvas.shape(camera.project(limb.outline), "scenery" if limb.is_fixed else ink)

    def shove(self, direction: int) -> None:
        self._data.qvel[0] += direction * SHOVE_SPEED

    def caption(self) -> str:
        speed = self.player.info.get("x_velocity")
        return ("" if speed is None else f"{speed:.1f} m/s  ") + usual_caption(self.player)
