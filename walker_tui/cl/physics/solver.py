"""The solver's part of a device env's program. Its kernels are in cl/kernels/physics/."""

import math
from typing import Any

from walker_tui.cl.physics.linkage import joint_order, linkage_of
from walker_tui.cl.physics.model import Ground, Model
from walker_tui.structs import Field, Source, Struct

ABYSS = -1000.0  # the height of a point where there is no ground
BODY_NUMBERS = 6  # x, y, the angle, and the rate of each
STAGES = ("terrain", "contacts", "hull", "rows", "sweeps", "velocity", "position", "impact")

PART = Struct.of_scalars(
    "Part",
    mass="f4",
    inertia="f4",
    inverse_mass="f4",
    inverse_inertia="f4",
    half_width="f4",
    half_length="f4",
)


class Solver:
    """An env's `State` holds `articulation` and `terrain`, and its kernel calls `step_physics`.

    That takes a `model_struct` with the `model_values`. Those are data, so that other masses,
    lengths and forces need no new program.
    """

    def __init__(self, model: Model, ground: Ground) -> None:
        self.model, self.ground = model, ground
        bodies, joints, feet = len(model.parts), len(model.joints), len(model.feet)
        self._feet = Struct(
            "Feet",
            [
                Field("foot_edges", (feet,), "i4", member="edges"),  # a bit for each one touched
                Field("foot_flags", (feet,), member="flag"),
            ],
        )
        motors = [Field("motor_impulses", (joints,))] if model.has_soft_motors else []
        self.articulation = Struct(
            "Articulation",
            [Field("bodies", (bodies, BODY_NUMBERS), element="Body"), self._feet, *motors],
        )
        heights = Field("terrain", (ground.points,), by_lane=True, member="height")
        boxes = Field("boxes", (ground.boxes, 4), element="Box")  # from left to right
        self.terrain = Struct("Terrain", [heights, boxes] if ground.boxes else [heights])
        self.model_struct = Struct(
            "Model",
            [
                Field("parts", (bodies, len(PART.fields)), element=PART.name),
                *map(Field, ("mass", "inverse_root_mass")),  # of all the bodies
                Field("parent_anchors", (joints, 2)),
                Field("limb_anchors", (joints, 2)),
                Field("axes", (bodies, 2)),
                Field("levers", (bodies, bodies)),
                Field("coupling", (bodies, bodies)),
                Field("motor_torques", (joints,)),
                *map(Field, ("gravity", "friction")),
            ],
            has_lanes=False,
        )

    def sources(self) -> list[Source]:
        return [
            *(PART, self.model_struct),
            *_files("body", "boxes"),
            *(self.terrain, self._feet, self.articulation),
            *_files(*STAGES, "step", "sleep"),
        ]

    def model_values(self) -> dict[str, Any]:
        model = self.model
        mass = sum(part.mass for part in model.parts)
        return linkage_of(model)._asdict() | {
            "parts": [
                (p.mass, p.inertia, 1 / p.mass, 1 / p.inertia, p.half_width, p.half_length)
                for p in model.parts
            ],
            "mass": mass,
            "inverse_root_mass": mass**-0.5,
            "motor_torques": [joint.torque for joint in model.joints],
            "gravity": model.gravity,
            "friction": model.friction,
        }

    def defines(self) -> dict[str, object]:
        model, ground, hull = self.model, self.ground, self.model.hull
        reach = max(math.hypot(*corner) for corner in hull.outline)
        return {
            "BODIES": len(model.parts),
            "FEET": len(model.feet),
            "JOINT_TABLE": self._joint_table(),
            "JOINT_ORDER": joint_order(model),
            "SOFT_MOTORS": int(model.has_soft_motors),
            "MOST_CONTACTS": model.most_contacts,
            "VELOCITY_SWEEPS": model.velocity_sweeps,
            "HULL_CENTRE_X": hull.centre[0],
            "HULL_CENTRE_Y": hull.centre[1],
            "HULL_CORNERS": len(hull.outline),
            "HULL_CORNER_TABLE": [list(corner) for corner in hull.outline],
            "HULL_REACH": reach,
            "HULL_HALF_HEIGHT": max(abs(y) for _, y in hull.outline),
            "HULL_POINTS": math.ceil(2 * reach / ground.spacing) + 2,
            "TERRAIN_STEP": ground.spacing,
            "TERRAIN_STORED": ground.points,
            "PATCH_POINTS": ground.patch_points,
            "OBSTACLES": int(ground.boxes > 0),
            "BOXES_STORED": ground.boxes,
            "ABYSS": ABYSS,
        }

    def _joint_table(self) -> list[list[float]]:
        """As `Joint` in body.cl."""
        feet = {body: place for place, body in enumerate(self.model.feet)}
        return [
            [
                joint.parent,
                feet.get(limb, -1),
                joint.reference_angle,
                *joint.limits,
                joint.top_speed,
            ]
            for limb, joint in enumerate(self.model.joints, 1)
        ]


def _files(*names: str) -> list[str]:
    return [f"physics/{name}.cl" for name in names]
