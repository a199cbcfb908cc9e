"""The field from above."""

import numpy as np

from walker_tui.report.surface import Surface, square_frame
from walker_tui.screens.view import View

BLOCK = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
CROSS = np.array([[0, 0], [-1, -1], [1, -1], [-1, 1], [1, 1]])  # a tagger, also without colour


class TagView(View):
    def paint(self, canvas: Surface) -> None:
        field = self.player.env.get_wrapper_attr("parallel")
        corner, side = square_frame(canvas, "muted")
        places = corner + field.position * side / field.width
        runners = places[field.is_free & ~field.is_tagger]
        canvas.dots(runners[:, None] + (BLOCK if len(runners) < side else BLOCK[:1]), "primary")
        canvas.dots(places[field.is_tagger][:, None] + CROSS, "alert")

    def caption(self) -> str:
        field = self.player.env.get_wrapper_attr("parallel")
        runners = field.is_free[~field.is_tagger]
        return f"step {self.player.steps}  {(~runners).sum()} of {len(runners)} tagged"
