"""A rollout in device memory."""

from functools import cached_property

import numpy as np

from walker_tui.algorithms.ppo.data import ROLLOUT_FIELDS, Rollout, mask_words
from walker_tui.algorithms.ppo.networks import head_of
from walker_tui.arrays import Array
from walker_tui.cl.device import Device
from walker_tui.cl.lanes import read_field, to_lanes, write_field
from walker_tui.cl.nn.layout import observation_field
from walker_tui.networks.description import Architecture
from walker_tui.networks.normaliser import Normaliser
from walker_tui.structs import Field, Struct


def samples_struct(architecture: Architecture, takes_bytes: bool = False) -> Struct:
    """One step of one block of envs, with `Rollout`'s fields. A rollout is [step][block] of it."""
    head = head_of(architecture)
    members = [
        observation_field("observation", architecture, takes_bytes),
        Field("state", (architecture.memory_width,)),
        Field("action", (len(head.choice_counts) + head.gaussian.size,)),
        Field("forbidden", (mask_words(architecture),), "u4"),
        *map(Field, ("log_prob", "value", "horizon", "reward", "continues", "bootstrap_value")),
        Field("weight"),  # also 0 in lanes past the last env
        Field("advantage"),
    ]
    return Struct("Samples", members)


class DeviceRollout:
    def __init__(
        self, device: Device, architecture: Architecture, steps: int, envs: int, takes_bytes: bool
    ) -> None:
        self._inputs = architecture.inputs
        self._normaliser: Normaliser | None = None
        self.steps, self.envs, self.lanes = steps, envs, device.shape.lanes
        self.blocks = device.shape.blocks(envs)
        self.struct = samples_struct(architecture, takes_bytes)
        self.buffer = device.buffer("rollout", self.struct.dtype(self.lanes), steps, self.blocks)

    @cached_property
    def _staging(self) -> Array:
        """It is kept, because fresh memory of this size is slow to touch."""
        return np.zeros(self.buffer.shape, self.buffer.dtype)

    def write(self, rollout: Rollout) -> None:
        for name in ROLLOUT_FIELDS:
            write_field(self._staging, name, getattr(rollout, name), self.lanes)
        self.buffer.write(self._staging)
        self._normaliser = rollout.normaliser

    def read(self) -> Rollout:
        arrays = dict(zip(ROLLOUT_FIELDS, self.read_fields(*ROLLOUT_FIELDS), strict=True))
        arrays["observation"] = arrays["observation"][..., : self._inputs]
        return Rollout(**arrays, normaliser=self._normaliser)

    def read_fields(self, *names: str) -> list[Array]:
        samples = self.buffer.read()
        return [read_field(samples, name, self.envs) for name in names]

    def set_weights(self, weight: Array) -> Array:
        """Weights each sample, and returns the numbers of the blocks that still count."""
        samples = self.buffer.read()
        samples["weight"] = to_lanes(weight, self.lanes, axis=1)
        self.buffer.write(samples)
        return np.flatnonzero(samples["weight"].any(axis=-1))
