"""A design as the kernels read it. It is data, so that a changed walker needs no new program."""

import math

import numpy as np

from walker_tui.arrays import Array
from walker_tui.structs import Field, Struct
from walker_tui.tasks.walker.design import GROUND_FRICTION, LIMB_FRICTION, MOTOR_TORQUE, Design

BODIES = 5  # the hull, and then each leg's thigh and shin

PART = Struct.of_scalars(
    "Part",
    mass="f4",
    inertia="f4",
    inverse_mass="f4",
    inverse_inertia="f4",
    half_width="f4",
    half_length="f4",
)
DESIGN = Struct(
    "Design",
    [
        Field("parts", (BODIES, len(PART.fields)), element=PART.name),
        *map(Field, ("mass", "inverse_root_mass")),  # of the whole walker
        Field("start_heights", (BODIES,)),
        Field("start_spread"),
        Field("levers", (BODIES, BODIES)),
        Field("coupling", (BODIES, BODIES)),
        *map(Field, ("gravity", "wind", "friction", "motor_torque", "roughness")),
        Field("obstacle_chances", (3,)),  # in course.cl's order
    ],
    has_lanes=False,
)


def _levers(design: Design, masses: Array) -> Array:
    """[body][link]: a body's centre lies at the walker's plus these multiples of the links' axes.

    The hull's axis runs from its centre to the hips, and a limb's is a metre down its length.
    """
    thigh, shin = design.thigh.half_length, design.shin.half_length
    from_hull = np.array(
        [
            [0, 0, 0, 0, 0],
            [1, thigh, 0, 0, 0],
            [1, 2 * thigh, shin, 0, 0],
            [1, 0, 0, thigh, 0],
            [1, 0, 0, 2 * thigh, shin],
        ]
    )
    return np.asarray(from_hull - masses @ from_hull / masses.sum())


def design_numbers(design: Design) -> Array:
    """The floats of `DESIGN`."""
    parts = (design.hull, design.thigh, design.shin, design.thigh, design.shin)
    masses = np.array([part.mass for part in parts])
    levers = _levers(design, masses)
    hull_height, *leg_heights = design.start_heights
    value = DESIGN.value(
        parts=[
            (p.mass, p.inertia, 1 / p.mass, 1 / p.inertia, p.half_width, p.half_length)
            for p in parts
        ],
        mass=masses.sum(),
        inverse_root_mass=masses.sum() ** -0.5,
        start_heights=(hull_height, *2 * leg_heights),
        start_spread=design.start_spread,
        levers=levers,
        coupling=levers.T * masses @ levers,  # the spins' mass matrix, less its cosines
        gravity=design.gravity,
        wind=design.wind,
        friction=math.sqrt(GROUND_FRICTION * design.friction * LIMB_FRICTION),  # Box2D's mix
        motor_torque=MOTOR_TORQUE * design.torque,
        roughness=design.roughness,
        obstacle_chances=(design.stumps, design.pits, design.stairs),
    )
    return np.frombuffer(value.tobytes(), np.float32)
