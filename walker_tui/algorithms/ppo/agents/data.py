"""What passes between the trainer of several policies and its collector."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from walker_tui.arrays import Array
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Episode, Restorable
from walker_tui.networks.normaliser import Normaliser


class Acting(NamedTuple):
    """One policy's, for one rollout."""

    normaliser: Normaliser
    shaping: Shaping


class Share(NamedTuple):
    """One policy's share of a rollout."""

    samples: int
    centred_sums: Array  # for the normaliser's update


class JointRollout(NamedTuple):
    shares: dict[str, Share]
    episodes: list[Episode]  # each score is the mean of all the agents' returns
    last_returns: Array  # [env, agent] in each env's last whole episode, or NaN


class JointCollector(Protocol):
    @property
    def envs(self) -> Restorable: ...

    def collect(self, acting: Mapping[str, Acting], number: int) -> JointRollout:
        """Fills every policy's learner."""
