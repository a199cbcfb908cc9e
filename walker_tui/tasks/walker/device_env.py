"""BipedalWalker and its variants on the device. The kernels are in kernels/."""

from pathlib import Path
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import EnvFacts
from walker_tui.structs import Field, Struct
from walker_tui.tasks.walker.design import design_of
from walker_tui.tasks.walker.ids import CUSTOM_WALKER, HARDCORE, WALKER
from walker_tui.tasks.walker.kernel_design import BODIES, DESIGN, PART, design_numbers
from walker_tui.tasks.walker.laser import laser_of
from walker_tui.tasks.walker.obstacles import CELL, read_boxes
from walker_tui.tasks.walker.shaping import INFO_FIELDS

KERNELS = Path(__file__).with_name("kernels")
LEGS = 2
BODY_FIELDS = ("x", "y", "angle", "velocity_x", "velocity_y", "spin")
TERRAIN_POINTS = 200
TERRAIN_STORED = 208  # lidar reads a little past the last point
ABYSS = -1000.0  # the height there, where it finds nothing
BOXES_STORED = 40  # a course of narrow pits has 36, and lidar reads 4 from any place
FAR_AWAY = 1000.0  # where the spare ones are
EDGE_BITS, BOX_BITS = 16, 8

FEET = Struct(
    "Feet",
    [
        Field("foot_edges", (LEGS,), "i4", member="edges"),  # a bit for each edge or box touched
        Field("foot_flags", (LEGS,), member="flag"),
    ],
)
BODY = Struct("Walker", [Field("bodies", (BODIES, len(BODY_FIELDS)), element="Body"), FEET])
HEIGHTS = Field("terrain", (TERRAIN_STORED,), by_lane=True, member="height")
BOXES = Field("boxes", (BOXES_STORED, 4), element="Box")  # from left to right
DESIGNS = Field("design", (DESIGN.nbytes() // 4,), by_lane=True)
BEAM = Struct(
    "Beam",
    [
        Field("beam_x", member="x"),  # until it is active, it keeps its range behind the hull
        Field("beam_age", dtype="i4", member="age"),  # the episode's steps
    ],
)


def _files(*names: str) -> list[Path]:
    return [KERNELS / f"{name}.cl" for name in names]


class Walker(DeviceEnv):
    twin = WALKER
    twin_source = "gymnasium.envs.box2d.bipedal_walker:BipedalWalker()"
    follows_variant = True
    info_fields = INFO_FIELDS

    def __init__(self, facts: EnvFacts) -> None:
        super().__init__(facts)
        self._laser = laser_of(facts.recipe)
        self._design = design_of(facts.recipe)
        self.has_obstacles = self._design.has_obstacles
        terrain = Struct("Terrain", [HEIGHTS, BOXES] if self.has_obstacles else [HEIGHTS])
        state = Struct("State", [BODY, terrain, DESIGNS, *([BEAM] if self._laser else [])])
        self.state = state.fields
        self.kernel_files = [
            *(PART, DESIGN),
            *_files("body", "boxes"),
            *(terrain, FEET, BODY, BEAM, state),
            *_files("terrain", "course", "contacts", "hull"),
            *_files("rows", "sweeps", "velocity", "position", "impact", "laser", "env"),
        ]

    def defines(self) -> dict[str, object]:
        laser = self._laser._asdict() if self._laser else {}
        return {
            "TERRAIN_STORED": TERRAIN_STORED,
            "BOXES_STORED": BOXES_STORED,
            "ABYSS": ABYSS,
            "FAR_AWAY": FAR_AWAY,
            "OBSTACLES": int(self.has_obstacles),
            "LASER": int(bool(laser)),
        } | {f"LASER_{name.upper()}": value for name, value in laser.items()}

    def fixed_state(self) -> dict[str, Any]:
        return {DESIGNS.name: design_numbers(self._design)}

    def read_twin(self, env: Any) -> dict[str, Any]:
        walker = env.unwrapped
        shins, boxes = walker.legs[1::2], read_boxes(walker)
        spare_boxes = [[FAR_AWAY, ABYSS, FAR_AWAY, ABYSS]] * (BOXES_STORED - len(boxes))
        state = {
            "bodies": [
                [*body.worldCenter, body.angle, *body.linearVelocity, body.angularVelocity]
                for body in (walker.hull, *walker.legs)
            ],
            "foot_edges": [
                sum(
                    _touch_bit(link.other, boxes) for link in shin.contacts if link.contact.touching
                )
                for shin in shins
            ],
            "foot_flags": [shin.ground_contact for shin in shins],
            "terrain": np.array(walker.terrain_y + [ABYSS] * (TERRAIN_STORED - TERRAIN_POINTS)),
            "boxes": np.vstack([boxes, spare_boxes]),
        }
        beam = ("beam_x", "beam_age") if self._laser else ()
        return state | {name: env.get_wrapper_attr(name) for name in beam}


class HardcoreWalker(Walker):
    twin = HARDCORE
    twin_source = "gymnasium.envs.box2d.bipedal_walker:BipedalWalker(hardcore=true)"


class CustomWalker(Walker):
    twin = CUSTOM_WALKER
    twin_source = "walker_tui.tasks.walker.custom_walker:CustomWalker()"
    follows_kwargs = True


def _touch_bit(ground: Any, boxes: Array) -> int:
    """As `edge_bit` and `box_bit` in contacts.cl."""
    corners = ground.fixtures[0].shape.vertices
    left: float = min(corners)[0]
    if len(corners) == 2:
        return 1 << round(left / CELL) % EDGE_BITS
    return 1 << EDGE_BITS + int(np.abs(boxes[:, 0] - left).argmin()) % BOX_BITS
