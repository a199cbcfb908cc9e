"""A MuJoCo model from the side, as outlines. It needs no display and no OpenGL."""

from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from walker_tui.arrays import Array

PLANE = 0  # of MuJoCo's `mjtGeom`; importing it would hold up the first screen
ARC = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 9))
HEADROOM, UNDERGROUND = 1.35, 0.15  # as shares of the body's size at rest

PIXELS, OVERSAMPLING = (640, 400), 2
SKY, GROUND, MARK, OUTLINE = (236, 242, 250), (112, 150, 96), (24, 48, 22), (40, 44, 60)


class Limb(NamedTuple):
    outline: Array  # [point, xz]
    colour: tuple[int, ...]
    is_fixed: bool


def limbs_of(model: Any, data: Any) -> list[Limb]:
    """The farthest first. Each geom is drawn as the capsule that fills its bounding box."""
    limbs = []
    for geom in np.argsort(-data.geom_xpos[:, 1], kind="stable"):
        if model.geom_type[geom] == PLANE:
            continue
        offset, sizes = model.geom_aabb[geom].reshape(2, 3)
        axes = data.geom_xmat[geom].reshape(3, 3)
        _, middle, longest = np.argsort(sizes, kind="stable")
        centre = complex(*(data.geom_xpos[geom] + axes @ offset)[::2])
        reach = complex(*axes[::2, longest]) * (sizes[longest] - sizes[middle])
        end = reach + sizes[middle] * ARC * np.exp(1j * np.angle(reach))
        points = centre + np.concatenate([end, -end])
        colour = tuple((255 * model.geom_rgba[geom, :3]).astype(int).tolist())
        is_fixed = not model.body_weldid[model.geom_bodyid[geom]]
        limbs.append(Limb(np.stack([points.real, points.imag], -1), colour, is_fixed))
    return limbs


class Camera:
    """It follows a body that can touch the floor, and else shows the whole model."""

    def __init__(self, model: Any, data: Any) -> None:
        """`data` is in or near the rest pose."""
        points = np.concatenate([limb.outline for limb in limbs_of(model, data)])
        (left, low), (right, high) = points.min(0), points.max(0)
        floors = data.geom_xpos[model.geom_type == PLANE, 2]
        self.floor = next((float(z) for z in floors if low - z < high - low), None)
        self._centre, self._width = (left + right) / 2, HEADROOM * (right - left)
        low = low if self.floor is None else self.floor
        size = max(high - low, (right - left) / 1.5)
        self._bottom, self._height = low - UNDERGROUND * size, (HEADROOM + UNDERGROUND) * size

    def aim(self, data: Any, width: int, height: int) -> None:
        if self.floor is not None:
            self._centre = data.subtree_com[0, 0]
        self._scale, self._size = min(height / self._height, width / self._width), (width, height)

    def project(self, points: Array) -> Array:
        """From metres to pixels, counted from the top left."""
        width, height = self._size
        return np.asarray(
            (points - (self._centre, self._bottom)) * (self._scale, -self._scale)
            + (width / 2, height)
        )

    def metre_marks(self) -> Array:
        """[mark, xz] along the floor, by which the eye can tell the speed."""
        half = self._size[0] / self._scale / 2
        metres = np.arange(np.ceil(self._centre - half), self._centre + half)
        return np.stack([metres, np.full_like(metres, self.floor)], -1)


def picture(model: Any, data: Any, camera: Camera) -> Array:
    """[row, column, RGB]"""
    width, height = (OVERSAMPLING * side for side in PIXELS)
    image = Image.new("RGB", (width, height), SKY)
    draw = ImageDraw.Draw(image)
    camera.aim(data, width, height)
    if camera.floor is not None:
        level = camera.project(np.array([0, camera.floor]))[1]
        draw.rectangle((0, level, width, height), GROUND)
        marks = camera.metre_marks()
        for metres, (x, y) in zip(marks[:, 0], camera.project(marks), strict=True):
            draw.line((x, y, x, y + 24), MARK, 4)
            draw.text((x, y + 28), f"{int(metres)} m", MARK, anchor="ma", font_size=26)
    for limb in limbs_of(model, data):
        points = camera.project(limb.outline).ravel().tolist()
        draw.polygon(points, limb.colour)
        draw.line(points + points[:4], OUTLINE, 3, "curve")
    return np.asarray(image.reduce(OVERSAMPLING))
