"""What there is to draw of a stock walker, in metres with y upwards."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.tasks.walker.obstacles import read_boxes

START_POINT, FINISH_POINT = 10, 190  # of the ground
BOX_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]


@dataclass(frozen=True)
class Scene:
    """Shapes are arrays of [point, xy]."""

    ground: Array
    boxes: Array  # [box, left bottom right top]
    hull: Array
    legs: list[tuple[Array, Array]]  # left and right: thigh and shin
    position: Array
    lidar_ends: Array
    feet_down: list[bool]
    start_x: float
    beam_x: float | None

    @property
    def distance(self) -> float:
        return float(self.position[0] - self.start_x)

    @property
    def box_outlines(self) -> Array:
        return self.boxes[:, BOX_CORNERS]


def read_scene(env: Any, earlier: Scene | None = None) -> Scene:
    """`env` is a BipedalWalker, perhaps under the laser. `earlier` is of the same episode."""
    walker = env.unwrapped
    is_chased = env.has_wrapper_attr("beam_x") and env.get_wrapper_attr("beam_is_active")
    limbs = [_outline(limb) for limb in walker.legs]
    position = np.array(walker.hull.position.tuple)
    rays = [position + ray.fraction * (np.array(ray.p2) - position) for ray in walker.lidar]
    return Scene(
        ground=earlier.ground if earlier else np.array([walker.terrain_x, walker.terrain_y]).T,
        boxes=earlier.boxes if earlier else read_boxes(walker),
        hull=_outline(walker.hull),
        legs=[(limbs[0], limbs[1]), (limbs[2], limbs[3])],
        position=position,
        lidar_ends=np.array(rays),
        feet_down=[shin.ground_contact for shin in walker.legs[1::2]],
        start_x=walker.terrain_x[START_POINT],
        beam_x=env.get_wrapper_attr("beam_x") if is_chased else None,
    )


def _outline(body: Any) -> Array:
    return np.array(
        [body.GetWorldPoint(corner).tuple for corner in body.fixtures[0].shape.vertices]
    )
