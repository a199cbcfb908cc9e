"""BipedalWalker on the device. Its kernels are in cl/kernels/walker."""

from typing import Any

import numpy as np

from walker_tui.device_envs.base import DeviceEnv, Field
from walker_tui.model.facts import EnvFacts
from walker_tui.model.recipe import WALKER

STAGES = "body terrain contacts hull rows velocity position impact laser env"
BODIES = 5
BODY_FIELDS = ("x", "y", "angle", "velocity_x", "velocity_y", "spin")
TERRAIN_POINTS = 200
TERRAIN_STORED = 208  # lidar reads a little past the last point
ABYSS = -1000.0  # the height there, where it finds nothing
EDGE_BITS = 16  # as `edge_bit` in contacts.cl


class Walker(DeviceEnv):
    twin = WALKER
    kernel_files = tuple(f"walker/{stage}.cl" for stage in STAGES.split())

    def __init__(self, facts: EnvFacts) -> None:
        super().__init__(facts)
        self._laser = facts.recipe.laser
        self.state = [
            Field("bodies", (BODIES, len(BODY_FIELDS))),
            Field("foot_edges", (2,), "i4"),
            Field("foot_flags", (2,)),
            Field("terrain", (TERRAIN_STORED,), by_lane=True),
            *([Field("beam_x"), Field("beam_age", dtype="i4")] if self._laser else []),
        ]

    def defines(self) -> dict[str, object]:
        laser = self._laser._asdict() if self._laser else {}
        sizes = {"TERRAIN_STORED": TERRAIN_STORED, "ABYSS": ABYSS, "LASER": int(bool(laser))}
        return sizes | {f"LASER_{name.upper()}": value for name, value in laser.items()}

    def read_twin(self, env: Any) -> dict[str, Any]:
        walker = env.unwrapped
        shins, edge_length = walker.legs[1::2], walker.terrain_x[1]
        touched = [
            [link.contact.fixtureA.shape for link in shin.contacts if link.contact.touching]
            for shin in shins
        ]
        state = {
            "bodies": [
                [*body.worldCenter, body.angle, *body.linearVelocity, body.angularVelocity]
                for body in (walker.hull, *walker.legs)
            ],
            "foot_edges": [
                sum(1 << round(edge.vertex1[0] / edge_length) % EDGE_BITS for edge in edges)
                for edges in touched
            ],
            "foot_flags": [shin.ground_contact for shin in shins],
            "terrain": np.array(walker.terrain_y + [ABYSS] * (TERRAIN_STORED - TERRAIN_POINTS)),
        }
        beam = ("beam_x", "beam_age") if self._laser else ()
        return state | {name: env.get_wrapper_attr(name) for name in beam}
