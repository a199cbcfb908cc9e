"""The walker's config keys."""

from typing import Annotated

from walker_tui.config.schema import Config, Count, NonNegative, Positive, Reward, whole_range
from walker_tui.tasks.walker.ids import STEP_LIMITS
from walker_tui.tasks.walker.laser import Laser


class WalkerReward(Reward):
    first_fall: float = -1.0
    last_fall: float = -100.0
    fall_power: Positive = 1.0
    last_metre_cost: float = 3.5
    bootstrap_finish: bool = True
    distance_coef: float = 0.0
    laser_survive_per_cs: float = 0.0
    fall_progress_scale: float = 0.25


class WalkerConfig(Config):
    reward: WalkerReward = WalkerReward()

    laser_activate_after: Annotated[int, whole_range(0, 10**15), Count] | None = None
    laser_range: Positive = 2.0
    laser_speed: NonNegative = 0.025
    laser_acceleration: NonNegative = 5e-5

    @property
    def laser(self) -> Laser | None:
        """One that no episode lasts long enough to meet is off."""
        own_limit = STEP_LIMITS.get(self.env, max(STEP_LIMITS.values()))
        after = self.laser_activate_after
        if after is None or after >= (self.max_steps or own_limit):
            return None
        return Laser(after, self.laser_range, self.laser_speed, self.laser_acceleration)
