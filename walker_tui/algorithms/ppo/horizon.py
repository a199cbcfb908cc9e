"""How much of an episode is left, where a time-out ends the return as it ends the score.

The critic cannot see the time. It gives the value of a state with a whole episode ahead, and that
is multiplied by the horizon: the share of the episode's discounted steps that are still to come.
kernels/horizon.cl is the twin of this file.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from walker_tui.algorithms.ppo.data import Rollout
from walker_tui.arrays import Array
from walker_tui.structs import Struct

TIME_LIMIT = Struct.of_scalars("TimeLimit", steps="i4", log_gamma="f4")


@dataclass(frozen=True)
class TimeLimit:
    gamma: float
    steps: int = 0  # 0 while it is unknown

    @property
    def log_gamma(self) -> float:
        """Kept from minus infinity and from zero, which would make the horizon 0 / 0."""
        return math.log(min(max(self.gamma, 1e-9), 1 - 1e-9))

    def horizon(self, steps_taken: Array) -> Array:
        if not self.steps:
            return np.ones(steps_taken.shape, np.float32)
        left = np.expm1(self.log_gamma * (self.steps - steps_taken))
        return np.asarray(left / math.expm1(self.log_gamma * self.steps), np.float32)

    def after_seeing(self, lengths: Array, timed_out: Array) -> "TimeLimit":
        """Many envs count their own steps and declare no limit, so it is found by watching."""
        if not (self.steps or timed_out.any()):
            return self
        return replace(self, steps=max(self.steps, int(lengths.max())))

    def applied(self, rollout: Rollout, lengths: Array, timed_out: Array) -> Rollout:
        """`lengths` are those of the episodes so far, after each step."""
        bootstrap_value = rollout.bootstrap_value * self.horizon(lengths) * ~timed_out
        return replace(rollout, horizon=self.horizon(lengths - 1), bootstrap_value=bootstrap_value)
