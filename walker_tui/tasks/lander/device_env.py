"""LunarLander on the device. The kernels are in kernels/."""

from pathlib import Path
from typing import Any

import numpy as np

from walker_tui.cl.physics.box2d import read_articulation
from walker_tui.cl.physics.solver import Solver
from walker_tui.envs.actions import Choices
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import EnvFacts
from walker_tui.structs import Field, Struct
from walker_tui.tasks.lander.body import MOON, PIXEL, lander_model

KERNELS = Path(__file__).with_name("kernels")
STOCK_ARGUMENTS = {
    "gravity": -10.0,
    "enable_wind": False,
    "wind_power": 15.0,
    "turbulence_power": 1.5,
}
# These reach the kernel through the env's facts, or do not change the env.
OTHER_ARGUMENTS = ("continuous", "max_episode_steps", "disable_env_checker")

CHANGING = [
    Field("still_steps", dtype="i4"),  # in a row, towards sleep
    Field("wind_phases", (2,), "i4"),  # of the force and of the torque
    Field("dispersion", (2,)),  # of the engines, in the next step
    Field("stream", (2,), "i4", element="Stream"),
]


class Lander(DeviceEnv):
    twin = "LunarLander-v3"
    twin_source = "gymnasium.envs.box2d.lunar_lander:LunarLander()"
    follows_kwargs = True

    def __init__(self, facts: EnvFacts) -> None:
        super().__init__(facts)
        self._arguments: dict[str, Any] = STOCK_ARGUMENTS | facts.recipe.kwargs
        self.refuse_other_arguments({*STOCK_ARGUMENTS, *OTHER_ARGUMENTS})
        self._solver = solver = Solver(lander_model(float(self._arguments["gravity"])), MOON)
        wind = [Field("has_wind", dtype="i4"), Field("wind_power"), Field("turbulence_power")]
        self._world = Struct("World", [solver.model_struct, *wind], has_lanes=False)
        worlds = Field("world", (self._world.nbytes() // 4,), "i4", by_lane=True)
        state = Struct("State", [solver.articulation, solver.terrain, worlds, *CHANGING])
        self.state = state.fields
        own = [KERNELS / f"{name}.cl" for name in ("moon", "forces", "env")]
        self.kernel_files = [*solver.sources(), self._world, state, *own]

    @property
    def is_continuous(self) -> bool:
        return not isinstance(self.facts.actions, Choices)

    def defines(self) -> dict[str, object]:
        return self._solver.defines() | {"CONTINUOUS": int(self.is_continuous)}

    def fixed_state(self) -> dict[str, Any]:
        arguments = self._arguments
        world = self._world.value(
            **self._solver.model_values(),
            has_wind=bool(arguments["enable_wind"]),
            wind_power=arguments["wind_power"],
            turbulence_power=arguments["turbulence_power"],
        )
        return {"world": np.frombuffer(world.tobytes(), np.int32)}

    def read_twin(self, env: Any) -> dict[str, Any]:
        """Box2D hides its count towards sleep, which checks.py works out from the steps before."""
        lander = env.unwrapped
        edges = [polygon[:2] for polygon in lander.sky_polys]
        return read_articulation(self._solver, [lander.lander, *lander.legs]) | {
            "terrain": [edges[0][0][1], *(right[1] for _, right in edges)],
            "still_steps": 0,
            "wind_phases": [lander.wind_idx, lander.torque_idx] if lander.enable_wind else [0, 0],
            "dispersion": _next_dispersion(lander.np_random),
            "stream": [0, 0],
        }


class ContinuousLander(Lander):
    twin = "LunarLanderContinuous-v3"
    twin_source = "gymnasium.envs.box2d.lunar_lander:LunarLander(continuous=true)"


def _next_dispersion(random: np.random.Generator) -> list[float]:
    """What the env's next step will draw. The generator is left as it was."""
    state = random.bit_generator.state
    draws = [random.uniform(-1, 1) * PIXEL for _ in range(2)]
    random.bit_generator.state = state
    return draws
