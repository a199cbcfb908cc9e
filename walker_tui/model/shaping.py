"""How training's rewards differ from the env's own. ppo/shaping.cl is the device's twin."""

from typing import NamedTuple

import numpy as np

from walker_tui.model.network import Array
from walker_tui.model.recipe import FALL_REWARD
from walker_tui.model.transition import Transition


class Shaping(NamedTuple):
    scale: float = 1.0
    fall: float = FALL_REWARD  # in place of a walker's own
    # A walker cannot see the finish line, so losing all future reward there is only noise.
    bootstrap_finish: bool = False
    step_bonus: float = 0.0
    metre_bonus: float = 0.0
    chase_bonus: float = 0.0  # a step survived, once `chase_after` steps are over
    chase_after: int = 0
    bonus_cap: float = 0.0
    fall_bonus_scale: float = 1.0
    metre_cost: float = 0.0

    def rewards(self, after: Transition) -> Array:
        is_chased = (after.length > self.chase_after) & ~after.fell
        bonus = self.step_bonus + self.metre_bonus * np.maximum(after.metres, 0)
        bonus = (bonus + self.chase_bonus * is_chased).clip(-self.bonus_cap, self.bonus_cap)
        earned = after.reward - self.metre_cost * after.metres + bonus
        reward = np.where(after.fell, self.fall + self.fall_bonus_scale * bonus, earned)
        return np.asarray(self.scale * reward, np.float32)

    def has_no_future(self, after: Transition) -> Array:
        return after.fell if self.bootstrap_finish else after.terminated
