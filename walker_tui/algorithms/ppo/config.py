"""PPO's config keys."""

from typing import Annotated, Literal

from pydantic import Field

from walker_tui.config.schema import Config, Fraction, NonNegative, Positive, Reward, Schedule

MUON_SAMPLES_PER_WIDTH = 16  # with fewer in a minibatch, Muon would add over half to an update


class PPOReward(Reward):
    normalise: bool = False


class PPOConfig(Config):
    optimiser: Literal["auto", "adam", "adamw", "muon", "sgd"] = "auto"
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.0
    weight_decay: Fraction = 0.0
    muon_gain: Positive = 12.0
    lam: Fraction = 0.94
    clip: Positive = 0.2
    clip_schedule: Schedule | None = None
    value_clip: Positive | None = None
    value_clip_schedule: Schedule | None = None
    target_kl: Positive | None = None
    normalise_advantages: bool = True
    entropy_coef: NonNegative = 0.0
    vf_coef: NonNegative = 0.5
    bootstrap_time_outs: bool = True
    compensate_normaliser: bool = False

    orthogonal_init: bool = True
    squash_actions: bool = False
    initial_log_std: Annotated[float, Field(ge=-10, le=5)] = -0.5
    min_log_std: Annotated[float, Field(ge=-20, le=5)] = -1.5
    max_log_std: Annotated[float, Field(ge=-20, le=5)] | None = None
    log_std_power: Positive = 0.5
    reward: PPOReward = PPOReward()

    @property
    def uses_muon(self) -> bool:
        is_cheap = self.mini_batch_size >= MUON_SAMPLES_PER_WIDTH * max(self.hidden)
        return self.optimiser == "muon" or (self.optimiser == "auto" and is_cheap)
