"""A design as the kernels read it. It is data, so that a changed walker needs no new program."""

import numpy as np

from walker_tui.arrays import Array
from walker_tui.cl.physics.model import Ground, Hull, Joint, Limb, Model, mixed_friction
from walker_tui.cl.physics.solver import Solver
from walker_tui.structs import Field, Struct
from walker_tui.tasks.walker.design import (
    GROUND_FRICTION,
    HIP_DROP,
    LIMB_FRICTION,
    MOTOR_TORQUE,
    Design,
)
from walker_tui.tasks.walker.obstacles import CELL

HULL_PIXELS = ((-30, 9), (6, 9), (34, 1), (34, -8), (-30, -8))
HULL_CENTRE = (-0.020036, -0.005647)
TERRAIN_STORED = 208  # lidar reads a little past the last point
BOXES_STORED = 40  # a course of narrow pits has 36, and lidar reads 4 from any place


def _leg(design: Design, thigh_number: int, hip_angle: float) -> tuple[Limb, Limb]:
    thigh, shin = design.thigh.half_length, design.shin.half_length
    torque = MOTOR_TORQUE * design.torque
    hip = Joint(
        parent=0,
        parent_anchor=(0, -HIP_DROP),
        limb_anchor=(0, thigh),
        limits=(-0.8, 1.1),
        top_speed=4.0,
        torque=torque,
        reference_angle=hip_angle,
    )
    knee = Joint(
        parent=thigh_number,
        parent_anchor=(0, -thigh),
        limb_anchor=(0, shin),
        limits=(-1.6, -0.1),
        top_speed=6.0,
        torque=torque,
    )
    return Limb(design.thigh, hip), Limb(design.shin, knee, is_foot=True)


def model_of(design: Design) -> Model:
    return Model(
        Hull(design.hull, tuple((x / 30, y / 30) for x, y in HULL_PIXELS), HULL_CENTRE),
        (*_leg(design, 1, -0.05), *_leg(design, 3, 0.05)),
        gravity=design.gravity,
        friction=mixed_friction(GROUND_FRICTION * design.friction, LIMB_FRICTION),
        most_contacts=6,  # a walker with more is lying down
        velocity_sweeps=20,
    )


def ground_of(design: Design) -> Ground:
    boxes = BOXES_STORED if design.has_obstacles else 0
    return Ground(CELL, TERRAIN_STORED, patch_points=5, boxes=boxes)


def design_struct(solver: Solver) -> Struct:
    own = [
        Field("start_heights", (len(solver.model.parts),)),
        *map(Field, ("start_spread", "wind", "roughness")),
        Field("obstacle_chances", (3,)),  # in course.cl's order
    ]
    return Struct("Design", [solver.model_struct, *own], has_lanes=False)


def design_numbers(design: Design, solver: Solver) -> Array:
    """The floats of its `design_struct`."""
    hull_height, *leg_heights = design.start_heights
    value = design_struct(solver).value(
        **solver.model_values(),
        start_heights=(hull_height, *2 * leg_heights),
        start_spread=design.start_spread,
        wind=design.wind,
        roughness=design.roughness,
        obstacle_chances=(design.stumps, design.pits, design.stairs),
    )
    return np.frombuffer(value.tobytes(), np.float32)
