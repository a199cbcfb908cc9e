"""A particle env from above."""

import numpy as np

from walker_tui.envs.agents import kind_of
from walker_tui.report.surface import Surface, square_frame
from walker_tui.screens.view import View

CIRCLE = np.array([[np.cos(turn), np.sin(turn)] for turn in np.linspace(0, 2 * np.pi, 17)])
INKS = ("primary", "alert", "accent", "success")  # by an agent's kind
LEAST_REACH = 1.25


class ParticleView(View):
    def paint(self, canvas: Surface) -> None:
        world = self.player.env.get_wrapper_attr("parallel").unwrapped.world
        corner, side = square_frame(canvas, "muted")
        reach = max(LEAST_REACH, *(np.abs(e.state.p_pos).max() + e.size for e in world.entities))
        kinds = list(dict.fromkeys(kind_of(agent.name) for agent in world.agents))
        for entity in world.entities:
            outline = (entity.state.p_pos + entity.size * CIRCLE) * [1, -1]
            points = corner + side * (outline + reach) / (2 * reach)
            if entity in world.agents:
                canvas.line(points, INKS[kinds.index(kind_of(entity.name)) % len(INKS)])
            else:
                canvas.shape(points, "subject")
