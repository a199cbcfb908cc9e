"""A rollout in device memory."""

from typing import Any

import numpy as np

from walker_tui.cl.device import Device
from walker_tui.cl.lanes import from_lanes, to_lanes
from walker_tui.model.network import Architecture, Array
from walker_tui.model.ppo import ROLLOUT_FIELDS, Rollout, mask_words


def sample_dtype(architecture: Architecture, lanes: int) -> np.dtype[Any]:
    """Mirrors `Samples` in samples.cl."""
    scalars = ("log_prob", "value", "reward", "carries_on", "tail_value", "weight", "advantage")
    return np.dtype(
        [
            ("observation", "f4", (architecture.observations, lanes)),
            ("action", "f4", (architecture.action_width, lanes)),
            ("forbidden", "u4", (mask_words(architecture), lanes)),
            *((name, "f4", (lanes,)) for name in scalars),
        ]
    )


class DeviceRollout:
    def __init__(self, device: Device, architecture: Architecture, steps: int, envs: int) -> None:
        self.steps, self.envs, self.lanes = steps, envs, device.shape.lanes
        self.blocks = device.shape.blocks(envs)
        dtype = sample_dtype(architecture, self.lanes)
        self.buffer = device.buffer("rollout", dtype, steps, self.blocks)

    def write(self, rollout: Rollout) -> None:
        samples = np.zeros(self.buffer.shape, self.buffer.dtype)
        for name in ROLLOUT_FIELDS:
            samples[name] = to_lanes(getattr(rollout, name), self.lanes, axis=1)
        samples["weight"] = to_lanes(np.ones_like(rollout.reward), self.lanes, axis=1)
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
