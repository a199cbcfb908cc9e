"""PPO's config keys."""

from typing import Annotated

from pydantic import Field

from walker_tui.config.optimiser_keys import OptimiserKeys
from walker_tui.config.schema import (
    Count,
    Fraction,
    Names,
    NonNegative,
    PathText,
    Positive,
    Reward,
    Schedule,
    Section,
    Size,
    whole_range,
)
from walker_tui.envs.agents import POLICY_NAME, Agents, Roster, assign_policies


class PPOReward(Reward):
    normalise: bool = False


class AgentsSection(Section):
    policies: dict[str, Annotated[str, Field(pattern=f"^{POLICY_NAME}$")]] = {}  # noqa: RUF012
    frozen: Names = ()
    start_from: dict[str, PathText] = {}  # noqa: RUF012
    are_rivals: bool | None = None
    match_interval: Size = 200_000
    match_episodes: Annotated[int, whole_range(1, 1000), Count] = 8

    def roster(self, agents: Agents) -> Roster:
        return assign_policies(agents, self.policies, self.are_rivals)


class PPOConfig(OptimiserKeys):
    lam: Fraction = 0.94
    clip: Positive = 0.2
    clip_schedule: Schedule | None = None
    value_clip: Positive | None = None
    value_clip_schedule: Schedule | None = None
    target_kl: Positive | None = None
    normalise_advantages: bool = True
    entropy_coef: NonNegative = 0.0
    entropy_schedule: Schedule | None = None
    vf_coef: NonNegative = 0.5
    bootstrap_time_outs: bool = True
    compensate_normaliser: bool = False
    overlap: bool = False

    memory: Annotated[int, whole_range(0, 1024), Count] = 0
    sequence_steps: Annotated[int, whole_range(1, 1024), Count] = 32
    orthogonal_init: bool = True
    squash_actions: bool = False
    initial_log_std: Annotated[float, Field(ge=-10, le=5)] = -0.5
    min_log_std: Annotated[float, Field(ge=-20, le=5)] = -1.5
    max_log_std: Annotated[float, Field(ge=-20, le=5)] | None = None
    log_std_power: Positive = 0.5
    reward: PPOReward = PPOReward()
    agents: AgentsSection = AgentsSection()
