"""A rollout in device memory."""

import numpy as np

from walker_tui.algorithms.ppo.data import ROLLOUT_FIELDS, Rollout, mask_words
from walker_tui.algorithms.ppo.networks import head_of
from walker_tui.arrays import Array
from walker_tui.cl.device import Device
from walker_tui.cl.lanes import from_lanes, to_lanes
from walker_tui.networks.description import Architecture
from walker_tui.structs import Field, Struct


def samples_struct(architecture: Architecture) -> Struct:
    """One step of one block of envs, with `Rollout`'s fields. A rollout is [step][block] of it."""
    head = head_of(architecture)
    members = [
        Field("observation", (architecture.inputs,)),
        Field("action", (len(head.choice_counts) + head.gaussian.size,)),
        Field("forbidden", (mask_words(architecture),), "u4"),
        *map(Field, ("log_prob", "value", "horizon", "reward", "continues", "bootstrap_value")),
        Field("weight"),  # also 0 in lanes past the last env
        Field("advantage"),
    ]
    return Struct("Samples", members)


class DeviceRollout:
    def __init__(self, device: Device, architecture: Architecture, steps: int, envs: int) -> None:
        self.steps, self.envs, self.lanes = steps, envs, device.shape.lanes
        self.blocks = device.shape.blocks(envs)
        self.struct = samples_struct(architecture)
        self.buffer = device.buffer("rollout", self.struct.dtype(self.lanes), steps, self.blocks)

    def write(self, rollout: Rollout) -> None:
        samples = np.zeros(self.buffer.shape, self.buffer.dtype)
        for name in ROLLOUT_FIELDS:
            samples[name] = to_lanes(getattr(rollout, name), self.lanes, axis=1)
        self.buffer.write(samples)

    def read(self) -> Rollout:
        return Rollout(*self.read_fields(*ROLLOUT_FIELDS))

    def read_fields(self, *names: str) -> list[Array]:
        samples = self.buffer.read()
        return [from_lanes(samples[name], self.envs, axis=1) for name in names]

    def set_weights(self, weight: Array) -> Array:
        """Weights each sample, and returns the numbers of the blocks that still count."""
        samples = self.buffer.read()
        samples["weight"] = to_lanes(weight, self.lanes, axis=1)
        self.buffer.write(samples)
        return np.flatnonzero(samples["weight"].any(axis=-1))
