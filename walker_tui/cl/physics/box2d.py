"""Reads the solver's state from the bodies of one of Gymnasium's Box2D envs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.cl.physics.solver import Solver

EDGE_BITS, BOX_BITS = 16, 8
NO_BOXES = np.empty((0, 4))


def read_articulation(
    solver: Solver, bodies: Sequence[Any], boxes: Array = NO_BOXES
) -> dict[str, Any]:
    """The fields of `solver.articulation`. `bodies` are in the order of its model."""
    feet, spacing = [bodies[body] for body in solver.model.feet], solver.ground.spacing
    state = {
        "bodies": [
            [*body.worldCenter, body.angle, *body.linearVelocity, body.angularVelocity]
            for body in bodies
        ],
        "foot_edges": [
            sum(_touch_bit(shape, spacing, boxes) for shape in _touched(foot)) for foot in feet
        ],
        "foot_flags": [foot.ground_contact for foot in feet],
    }
    if solver.model.has_soft_motors:
        # A limb's oldest joint is its own. Over a step of one second, a torque is an impulse.
        state["motor_impulses"] = [limb.joints[-1].joint.GetMotorTorque(1) for limb in bodies[1:]]
    return state


def _touched(foot: Any) -> Iterator[Any]:
    for link in foot.contacts:
        if link.contact.touching:
            first, second = link.contact.fixtureA, link.contact.fixtureB
            yield (first if first.body == link.other else second).shape


def _touch_bit(shape: Any, spacing: float, boxes: Array) -> int:
    """As `edge_bit` and `box_bit` in contacts.cl."""
    corners = shape.vertices
    left: float = min(corners)[0]
    if len(corners) == 2:
        return 1 << round(left / spacing) % EDGE_BITS
    return 1 << EDGE_BITS + int(np.abs(boxes[:, 0] - left).argmin()) % BOX_BITS
