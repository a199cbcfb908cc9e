"""Bodies, joints and the ground, as data. Units are metres, kilograms, seconds and radians."""

import math
from typing import NamedTuple

Point = tuple[float, float]


class Part(NamedTuple):
    """A rigid body. The hull is no box, and has no sizes here."""

    mass: float
    inertia: float  # about its centre of mass
    half_width: float = 0.0
    half_length: float = 0.0

    @classmethod
    def box(cls, width: float, length: float, density: float) -> "Part":
        mass = density * width * length
        return cls(mass, mass * (width**2 + length**2) / 12, width / 2, length / 2)


class Hull(NamedTuple):
    """Body 0. The solver reports when it touches the ground, and does not stop it."""

    part: Part
    outline: tuple[Point, ...]  # convex and clockwise, from its origin
    centre: Point  # of mass, from its origin


class Joint(NamedTuple):
    """A revolute joint, with limits and a motor."""

    parent: int  # the number of an earlier body
    parent_anchor: Point  # from the parent's origin, which for a limb is its centre
    limb_anchor: Point
    limits: tuple[float, float]
    top_speed: float
    torque: float
    reference_angle: float = 0.0


class Limb(NamedTuple):
    """A box that hangs from an earlier body, and collides with the ground."""

    part: Part
    joint: Joint
    is_foot: bool = False  # whether it has a contact flag


class Model(NamedTuple):
    """A tree of bodies. Each body's joints must lie on one line with its centre of mass."""

    hull: Hull
    limbs: tuple[Limb, ...]  # bodies 1 and up, in the order in which Gymnasium makes them
    gravity: float
    friction: float  # between a limb and the ground
    most_contacts: int  # 4 or more. Any beyond these are left out of the velocities.
    velocity_sweeps: int
    has_soft_motors: bool = False  # for limbs so light that Box2D's motors act as springs

    @property
    def parts(self) -> list[Part]:
        return [self.hull.part, *(limb.part for limb in self.limbs)]

    @property
    def joints(self) -> list[Joint]:
        return [limb.joint for limb in self.limbs]

    @property
    def feet(self) -> list[int]:
        """The numbers of those bodies."""
        return [body for body, limb in enumerate(self.limbs, 1) if limb.is_foot]


class Ground(NamedTuple):
    """A line of edges from x = 0, and perhaps boxes. Each env has its own heights and boxes."""

    spacing: float  # between two points
    points: int
    patch_points: int  # how many of them a limb sees, around its centre
    boxes: int = 0


def mixed_friction(first: float, second: float) -> float:
    """Box2D's, between two surfaces."""
    return math.sqrt(first * second)
