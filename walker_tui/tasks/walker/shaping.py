"""How a walker's training rewards differ from the env's. kernels/shaping.cl is its twin."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from walker_tui.arrays import Array
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Transition
from walker_tui.schedules import between
from walker_tui.structs import Field, Source
from walker_tui.tasks.walker.config import WalkerConfig
from walker_tui.tasks.walker.ids import FALL_REWARD, STEPS_PER_SECOND

INFO_FIELDS = (Field("fell", dtype="i4"), Field("metres"))


@dataclass(frozen=True)
class WalkerShaping(Shaping):
    kernel_file: ClassVar[Source] = Path(__file__).with_name("kernels") / "shaping.cl"

    fall: float = FALL_REWARD  # in place of the env's own
    # A walker cannot see the finish line, so losing all future reward there is only noise.
    bootstrap_finish: bool = False
    metre_bonus: float = 0.0
    chase_bonus: float = 0.0  # for a step survived, once `chase_after` steps are over
    chase_after: int = 0
    fall_bonus_scale: float = 1.0
    metre_cost: float = 0.0

    def rewards(self, after: Transition) -> Array:
        fell, metres = after.info["fell"], after.info["metres"]
        is_chased = (after.length > self.chase_after) & ~fell
        bonus = self.step_bonus + self.metre_bonus * np.maximum(metres, 0)
        bonus = bonus + np.where(is_chased, self.chase_bonus, 0.0)
        bonus = bonus.clip(-self.bonus_cap, self.bonus_cap)
        earned = after.reward - self.metre_cost * metres + bonus
        reward = np.where(fell, self.fall + self.fall_bonus_scale * bonus, earned)
        return np.asarray(self.scale * reward, np.float32)

    def is_terminal(self, after: Transition) -> Array:
        return after.info["fell"] if self.bootstrap_finish else after.terminated


def shaping_at(config: WalkerConfig, budget_used: float) -> WalkerShaping:
    reward, laser = config.reward, config.laser
    centiseconds_per_step = 100 / (config.fps or STEPS_PER_SECOND)
    return WalkerShaping(
        scale=reward.scale,
        step_bonus=reward.step_coef,
        bonus_cap=reward.max_progress_bonus,
        # A costly fall at first teaches kneeling; a cheap one to the end teaches recklessness.
        fall=between(reward.first_fall, reward.last_fall, budget_used**reward.fall_power),
        bootstrap_finish=reward.bootstrap_finish,
        metre_bonus=reward.distance_coef,
        chase_bonus=reward.laser_survive_per_cs * centiseconds_per_step if laser else 0.0,
        chase_after=laser.activate_after if laser else 0,
        fall_bonus_scale=reward.fall_progress_scale,
        # Discounting pays for speed, which the score does not, and speed costs effort and falls.
        metre_cost=reward.last_metre_cost * budget_used,
    )
