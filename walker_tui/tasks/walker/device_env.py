"""BipedalWalker and its variants on the device. The kernels are in kernels/."""

from pathlib import Path
from typing import Any

import numpy as np

from walker_tui.cl.physics.box2d import read_articulation
from walker_tui.cl.physics.solver import ABYSS, Solver
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import EnvFacts
from walker_tui.structs import Field, Struct
from walker_tui.tasks.walker.design import design_of
from walker_tui.tasks.walker.ids import CUSTOM_WALKER, HARDCORE, WALKER
from walker_tui.tasks.walker.kernel_design import design_numbers, design_struct, ground_of, model_of
from walker_tui.tasks.walker.laser import laser_of
from walker_tui.tasks.walker.obstacles import read_boxes
from walker_tui.tasks.walker.shaping import INFO_FIELDS

KERNELS = Path(__file__).with_name("kernels")
TERRAIN_POINTS = 200
FAR_AWAY = 1000.0  # where the spare boxes are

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
        self._solver = solver = Solver(model_of(self._design), ground_of(self._design))
        design = design_struct(solver)
        designs = Field("design", (design.nbytes() // 4,), by_lane=True)
        beam = [BEAM] if self._laser else []
        state = Struct("State", [solver.articulation, solver.terrain, designs, *beam])
        self.state = state.fields
        self.kernel_files = [
            *solver.sources(),
            *(design, BEAM, state),
            *_files("course", "lidar", "laser", "env"),
        ]

    def defines(self) -> dict[str, object]:
        laser = self._laser._asdict() if self._laser else {}
        own = {"FAR_AWAY": FAR_AWAY, "LASER": int(bool(laser))}
        own |= {f"LASER_{name.upper()}": value for name, value in laser.items()}
        return self._solver.defines() | own

    def fixed_state(self) -> dict[str, Any]:
        return {"design": design_numbers(self._design, self._solver)}

    def read_twin(self, env: Any) -> dict[str, Any]:
        walker, ground = env.unwrapped, self._solver.ground
        boxes = read_boxes(walker)
        spare_boxes = [[FAR_AWAY, ABYSS, FAR_AWAY, ABYSS]] * (ground.boxes - len(boxes))
        state = read_articulation(self._solver, [walker.hull, *walker.legs], boxes)
        state["terrain"] = np.array(walker.terrain_y + [ABYSS] * (ground.points - TERRAIN_POINTS))
        state["boxes"] = np.vstack([boxes, np.reshape(spare_boxes, (-1, 4))])
        beam = ("beam_x", "beam_age") if self._laser else ()
        return state | {name: env.get_wrapper_attr(name) for name in beam}


class HardcoreWalker(Walker):
    twin = HARDCORE
    twin_source = "gymnasium.envs.box2d.bipedal_walker:BipedalWalker(hardcore=true)"


class CustomWalker(Walker):
    twin = CUSTOM_WALKER
    twin_source = "walker_tui.tasks.walker.custom_walker:CustomWalker()"
    follows_kwargs = True
