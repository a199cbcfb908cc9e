"""A planar model as the kernels read it. Each class here is a struct there.

The plane's y is MuJoCo's z. A link's points are measured from its joint, in the rest pose.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from walker_tui.structs import Field, Struct

LARGEST = float(np.finfo(np.float32).max) / 2  # it stands for no limit
UNLIMITED = (-np.inf, np.inf)


class Softness(NamedTuple):
    """A constraint's `solref` and `solimp`, in the form that constraints.cl uses."""

    margin: float
    stiffness: float
    damping: float
    first_impedance: float
    last_impedance: float
    per_width: float
    midpoint: float
    power: float
    weight: float


class Link(NamedTuple):
    """A joint, and all that it moves rigidly. Between two joints of one body, it has no mass."""

    parent: int  # -1 for the world
    joints: int  # a bit for each joint that moves it
    spin: int  # 1 or -1 for a hinge, and 0 for a slide
    slide_x: float
    slide_y: float
    anchor_x: float  # from its parent's
    anchor_y: float
    rest_position: float
    mass: float
    centre_x: float
    centre_y: float
    inertia: float  # about the centre
    armature: float
    damping: float
    stiffness: float
    spring_position: float
    is_limited: int
    lower: float
    upper: float
    softness: Softness


class Motor(NamedTuple):
    joint: int
    gain: float
    gear: float
    least_control: float
    most_control: float
    least_force: float
    most_force: float


class Capsule(NamedTuple):
    """A sphere is one of no length."""

    link: int
    x: float
    y: float
    axis_x: float
    axis_y: float
    half_length: float
    radius: float


class FloorPair(NamedTuple):
    """The floor, and a sphere or one end of a capsule."""

    link: int
    x: float
    y: float
    radius: float
    friction: float
    softness: Softness


class LimbPair(NamedTuple):
    first: Capsule
    second: Capsule
    friction: float
    softness: Softness


def _struct(row_type: type) -> Struct:
    def member(name: str, kind: type) -> Field:
        if kind in (int, float):
            return Field(name, dtype="i4" if kind is int else "f4")
        return Field(name, (_struct(kind).nbytes() // 4,), element=kind.__name__)

    members = [member(*each) for each in get_type_hints(row_type).items()]
    return Struct(row_type.__name__, members, has_lanes=False)


STRUCTS = [*map(_struct, (Softness, Link, Motor, Capsule, FloorPair, LimbPair))]


def finite(number: float) -> float:
    """C has no literal for infinity."""
    return float(np.clip(number, -LARGEST, LARGEST))


def values_of(rows: Sequence[tuple[Any, ...]]) -> list[Any]:
    """For a define that initialises an array of their struct."""

    def value(kind: type, given: Any) -> Any:
        if kind in (int, float):
            return int(given) if kind is int else finite(given)
        return [*map(value, get_type_hints(kind).values(), given)]

    return [value(type(row), row) for row in rows]
