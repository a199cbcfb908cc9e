"""A device env's state in device memory, and stepping it from the host."""

from pathlib import Path
from typing import Any

import numpy as np

from walker_tui.cl.device import Device
from walker_tui.cl.lanes import from_lanes, to_lanes
from walker_tui.device_envs import DeviceEnv, Field
from walker_tui.model.actions import Choices
from walker_tui.model.network import Array, Tensors
from walker_tui.model.transition import Transition

NO_STEP_LIMIT = 2**31 - 1
# Mirrors what `Envs` in episodes.cl adds to the state.
EPISODE_FIELDS = [Field("episodes", dtype="i4"), Field("steps", dtype="i4"), Field("score")]
FLAGS = ("terminated", "truncated", "fell")


def block_dtype(fields: list[Field], lanes: int) -> np.dtype[Any]:
    return np.dtype(
        [(f.name, f.dtype, (lanes, *f.shape) if f.by_lane else (*f.shape, lanes)) for f in fields]
    )


def transition_dtype(observations: int, lanes: int) -> np.dtype[Any]:
    """Mirrors `Transition` in host_step.cl."""
    fields = [
        *(Field(name, (observations,)) for name in ("observation", "final_observation")),
        *map(Field, ("reward", "score")),
        *(Field(name, dtype="i4") for name in ("length", *FLAGS)),
        Field("metres"),
    ]
    return block_dtype(fields, lanes)


class ResidentEnvs:
    """Each begins its first episode when a kernel first meets it."""

    def __init__(
        self, device: Device, kind: DeviceEnv, count: int, seed: int, step_limit: int | None = None
    ) -> None:
        self.kind, self.count, self.seed = kind, count, seed
        self.step_limit = step_limit or kind.facts.step_limit or NO_STEP_LIMIT
        self.lanes, self.blocks = device.shape.lanes, device.shape.blocks(count)
        self._fields = kind.fields + EPISODE_FIELDS
        self.buffer = device.buffer("envs", block_dtype(self._fields, self.lanes), self.blocks)

    def files(self) -> list[Path | str]:
        return ["env/outcome.cl", *self.kind.kernel_files, "env/episodes.cl"]

    def defines(self) -> dict[str, object]:
        state_bytes = block_dtype(self.kind.fields, self.lanes).itemsize
        return self.kind.defines() | {"STATE_BYTES": state_bytes}

    def state(self) -> Tensors:
        """Arrays of [env, ...], the same at every lane width."""
        blocks, state = self.buffer.read(), {}
        for name, _, _, by_lane in self._fields:
            lanes_last = np.moveaxis(blocks[name], 1, -1) if by_lane else blocks[name]
            state[name] = from_lanes(lanes_last, self.count)
        return state

    def load(self, state: Tensors) -> None:
        blocks = np.zeros(self.blocks, self.buffer.dtype)
        for name, _, _, by_lane in self._fields:
            lanes_last = to_lanes(state[name], self.lanes)
            blocks[name] = np.moveaxis(lanes_last, -1, 1) if by_lane else lanes_last
        self.buffer.write(blocks)


class SteppedEnvs(ResidentEnvs):
    """The device's physics under a policy that runs on the host."""

    def __init__(
        self, device: Device, kind: DeviceEnv, count: int, seed: int, step_limit: int | None = None
    ) -> None:
        super().__init__(device, kind, count, seed, step_limit)
        observations, actions = kind.facts.observations.size, kind.facts.actions
        width = 1 if isinstance(actions, Choices) else actions.size
        sizes = {"OBSERVATIONS": observations, "ACTION_WIDTH": width}
        self._kernels = device.build([*self.files(), "env/host_step.cl"], self.defines() | sizes)
        dtype = transition_dtype(observations, self.lanes)
        self._transitions = device.buffer("envs", dtype, self.blocks)
        self._actions = device.buffer("envs", "f4", self.blocks, width, self.lanes)

    def restart(self, seed: int) -> None:
        self.seed = seed
        self.buffer.clear()
        self._transitions.clear()

    def observe(self) -> Array:
        self._kernels["look"](self.blocks, self.buffer, self._transitions, self.seed)
        return from_lanes(self._transitions.read()["observation"], self.count)

    def legal(self, is_final: bool = False) -> None:
        """Every move of a device env is."""

    def step(self, actions: Array, resets_late: bool = False) -> Transition:
        flat = actions.astype(np.float32).reshape(self.count, -1)
        self._actions.write(to_lanes(flat, self.lanes))
        self._kernels["advance"](
            self.blocks,
            *(self.buffer, self._transitions, self.seed),
            *(self._actions, self.step_limit, int(resets_late)),
        )
        transitions = self._transitions.read()
        fields = {name: from_lanes(transitions[name], self.count) for name in Transition._fields}
        return Transition(**fields | {name: fields[name] != 0 for name in FLAGS})
