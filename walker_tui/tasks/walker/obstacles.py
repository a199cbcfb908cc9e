"""Hardcore's obstacles, as its boxes give them away."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from walker_tui.arrays import Array

CELL = 14 / 30  # metres between the ground's points
PIT_DEPTH = STAIR_WIDTH = 4  # cells
KINDS = ("small stump", "large stump", "narrow pit", "wide pit", "stairs up", "stairs down")
OPEN_GROUND = "open ground"
NEAR_METRES = 1.5  # a walker that trips comes down about this far away


class Obstacle(NamedTuple):
    kind: str
    left: float
    right: float

    def metres_from(self, x: float) -> float:
        return max(self.left - x, x - self.right, 0.0)


class Journey(NamedTuple):
    reached: list[str]  # the kind of each obstacle
    last_place: str


def read_boxes(walker: Any) -> Array:
    """Rows of left, bottom, right and top from Gymnasium's walker, in the order it meets them."""
    edges = len(walker.terrain_x) - 1  # they come first, and everything is in reverse
    corners = [body.fixtures[0].shape.vertices for body in reversed(walker.terrain[edges:])]
    outlines = np.array(corners).reshape(-1, 4, 2)
    return np.hstack([outlines.min(axis=1), outlines.max(axis=1)])


def obstacles_in(boxes: Array) -> list[Obstacle]:
    obstacles = []
    while len(boxes):
        width, depth = np.rint((boxes[0, 2:] - boxes[0, :2]) / CELL)
        gaps = np.rint((boxes[1:, 0] - boxes[:-1, 2]) / CELL)
        if depth == PIT_DEPTH:
            count, kind = 2, "narrow pit" if gaps[0] == 2 else "wide pit"
        elif width == STAIR_WIDTH:
            count = 1 + int(np.cumprod(gaps == 0).sum())
            kind = "stairs up" if boxes[1, 3] > boxes[0, 3] else "stairs down"
        else:
            count, kind = 1, "small stump" if width == 1 else "large stump"
        obstacles.append(Obstacle(kind, float(boxes[0, 0]), float(boxes[count - 1, 2])))
        boxes = boxes[count:]
    return obstacles


def place_of(x: float, obstacles: list[Obstacle]) -> str:
    """The kind of obstacle that a hull at `x` is at."""
    nearest = min(obstacles, key=lambda obstacle: obstacle.metres_from(x))
    return nearest.kind if nearest.metres_from(x) <= NEAR_METRES else OPEN_GROUND


def journey_of(walker: Any) -> Journey | None:
    """How far Gymnasium's walker has come, if its course has obstacles."""
    x, obstacles = walker.hull.position.x, obstacles_in(read_boxes(walker))
    reached = [kind for kind, left, _ in obstacles if left <= x + NEAR_METRES]
    return Journey(reached, place_of(x, obstacles)) if obstacles else None


def endings_by_place(journeys: list[tuple[Journey, str]]) -> dict[str, dict[str, int]]:
    """How often each kind of obstacle was reached, and how episodes ended there."""
    reached = Counter(kind for journey, _ in journeys for kind in journey.reached)
    reached[OPEN_GROUND] = len(journeys)
    ended = Counter((journey.last_place, ending) for journey, ending in journeys)
    failures = sorted({"fell", "timed out", *(ending for _, ending in ended)} - {"finished"})
    return {
        place: {"reached": reached[place]} | {how: ended[place, how] for how in failures}
        for place in (*KINDS, OPEN_GROUND)
    }
