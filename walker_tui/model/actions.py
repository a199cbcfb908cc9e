"""From a policy's actions, which span -1 to 1, to an env's."""

from dataclasses import dataclass

import numpy as np

from walker_tui.model.network import Array


@dataclass(frozen=True)
class ActionBounds:
    low: Array
    high: Array

    def to_env(self, actions: Array) -> Array:
        scaled = (self.high + self.low) / 2 + (self.high - self.low) / 2 * actions
        return np.asarray(np.minimum(np.maximum(scaled, self.low), self.high), np.float32)
