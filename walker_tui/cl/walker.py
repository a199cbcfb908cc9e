"""BipedalWalker's state in device memory, and stepping it from the host."""

from typing import Any

import numpy as np

from walker_tui.cl.device import Device
from walker_tui.cl.lanes import from_lanes, to_lanes
from walker_tui.model.network import Array, Tensors
from walker_tui.model.transition import Transition

OBSERVATIONS = 24
ACTIONS = 4
STEP_LIMIT = 1600
BODIES = 5
BODY_FIELDS = ("x", "y", "angle", "velocity_x", "velocity_y", "spin")
TERRAIN_POINTS = 200
TERRAIN_STORED = 208  # lidar reads a little past the last point
PHYSICS_STAGES = "body terrain contacts hull rows velocity position impact env"
PHYSICS_FILES = ["plane.cl", "random.cl", *(f"walker/{name}.cl" for name in PHYSICS_STAGES.split())]
PHYSICS_DEFINES: dict[str, object] = {"TERRAIN_STORED": TERRAIN_STORED}


def walker_dtype(lanes: int) -> np.dtype[Any]:
    """Mirrors `Walker` in env.cl."""
    return np.dtype(
        [
            ("bodies", "f4", (BODIES, len(BODY_FIELDS), lanes)),
            ("foot_edges", "i4", (2, lanes)),
            ("foot_flags", "f4", (2, lanes)),
            ("episodes", "i4", (lanes,)),
            ("steps", "i4", (lanes,)),
            ("score", "f4", (lanes,)),
        ]
    )


def transition_dtype(lanes: int) -> np.dtype[Any]:
    """Mirrors `Transition` in host_step.cl."""
    return np.dtype(
        [
            ("observation", "f4", (OBSERVATIONS, lanes)),
            ("final_observation", "f4", (OBSERVATIONS, lanes)),
            ("reward", "f4", (lanes,)),
            ("score", "f4", (lanes,)),
            ("length", "i4", (lanes,)),
            ("terminated", "i4", (lanes,)),
            ("truncated", "i4", (lanes,)),
        ]
    )


class Walkers:
    """Walkers and their terrains. Each begins its first episode when a kernel first meets it."""

    def __init__(self, device: Device, envs: int, seed: int, step_limit: int) -> None:
        self.envs, self.seed, self.step_limit = envs, seed, step_limit
        self.lanes, self.blocks = device.shape.lanes, device.shape.blocks(envs)
        self.walkers = device.buffer("walkers", walker_dtype(self.lanes), self.blocks)
        self.terrains = device.buffer("walkers", "f4", self.blocks * self.lanes, TERRAIN_STORED)

    def state(self) -> Tensors:
        """Arrays of [env, ...], the same at every lane width."""
        walkers = self.walkers.read()
        state = {name: from_lanes(walkers[name], self.envs) for name in walkers.dtype.names or ()}
        return state | {"terrain": self.terrains.read()[: self.envs]}

    def load(self, state: Tensors) -> None:
        walkers = np.zeros(self.blocks, self.walkers.dtype)
        for name in walkers.dtype.names or ():
            walkers[name] = to_lanes(state[name], self.lanes)
        self.walkers.write(walkers)
        self.terrains.write(np.pad(state["terrain"], [(0, -self.envs % self.lanes), (0, 0)]))


class SteppedWalkers(Walkers):
    """The device's physics under a policy that runs on the host."""

    def __init__(self, device: Device, envs: int, seed: int, step_limit: int) -> None:
        super().__init__(device, envs, seed, step_limit)
        files = [*PHYSICS_FILES, "walker/host_step.cl"]
        self._kernels = device.build(files, PHYSICS_DEFINES | {"OBSERVATIONS": OBSERVATIONS})
        self._transitions = device.buffer("walkers", transition_dtype(self.lanes), self.blocks)
        self._actions = device.buffer("walkers", "f4", self.blocks, ACTIONS, self.lanes)
        self._arguments = (self.walkers, self.terrains, self._transitions, seed)

    def observe(self) -> Array:
        self._kernels["look"](self.blocks, *self._arguments)
        return from_lanes(self._transitions.read()["observation"], self.envs)

    def step(self, actions: Array) -> Transition:
        self._actions.write(to_lanes(actions.astype(np.float32), self.lanes))
        self._kernels["advance"](self.blocks, *self._arguments, self._actions, self.step_limit)
        transitions = self._transitions.read()
        fields = {name: from_lanes(transitions[name], self.envs) for name in Transition._fields}
        endings = {name: fields[name] != 0 for name in ("terminated", "truncated")}
        return Transition(**fields | endings)
