"""How the rewards that are learned from differ from the env's own."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from walker_tui.arrays import Array
from walker_tui.envs.transition import Transition
from walker_tui.structs import Source, Struct


@dataclass(frozen=True)
class Shaping:
    """A task may subclass it, as a frozen dataclass whose fields are numbers.

    `kernel_file` does the same on the device, where the fields are floats. A subclass that
    changes the rewards and names no kernel of its own is applied on the host.
    """

    kernel_file: ClassVar[Source | None] = "env/shaping.cl"

    scale: float = 1.0
    step_bonus: float = 0.0
    bonus_cap: float = 0.0

    def __init_subclass__(cls) -> None:
        own = vars(cls)
        if "kernel_file" not in own and ("rewards" in own or "is_terminal" in own):
            cls.kernel_file = None

    def rewards(self, after: Transition) -> Array:
        bonus = np.clip(self.step_bonus, -self.bonus_cap, self.bonus_cap)
        return np.asarray(self.scale * (after.reward + bonus), np.float32)

    def is_terminal(self, after: Transition) -> Array:
        """Where no future reward is expected. Any other ending is treated as a time-out."""
        return after.terminated

    def struct(self) -> Struct:
        return Struct.of_scalars("Shaping", **dict.fromkeys(vars(self), "f4"))
