"""Reads the stock walker's simulator state, in the arrays that the device walker loads."""

from typing import Any

import numpy as np

from walker_tui.model.network import Tensors

EDGE_BITS = 16  # as `edge_bit` in contacts.cl


def read_state(walker: Any) -> Tensors:
    """`walker` is an unwrapped `BipedalWalker`."""
    shins = walker.legs[1::2]
    edge_length = walker.terrain_x[1]
    bodies = [
        [*body.worldCenter, body.angle, *body.linearVelocity, body.angularVelocity]
        for body in (walker.hull, *walker.legs)
    ]
    touched = [
        [link.contact.fixtureA.shape for link in shin.contacts if link.contact.touching]
        for shin in shins
    ]
    foot_edges = [
        sum(1 << round(edge.vertex1[0] / edge_length) % EDGE_BITS for edge in edges)
        for edges in touched
    ]
    return {
        "bodies": np.array(bodies, np.float32),
        "foot_edges": np.array(foot_edges, np.int32),
        "foot_flags": np.array([shin.ground_contact for shin in shins], np.float32),
        "terrain": np.array(walker.terrain_y, np.float32),
    }
