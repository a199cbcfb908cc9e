"""The data that passes between the trainer, a learner and the validator."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from walker_tui.arrays import Array, Tensors
from walker_tui.engine.data.replay import Experience
from walker_tui.engine.training.replay_trainer import HasTarget
from walker_tui.networks.normaliser import Normaliser
from walker_tui.networks.optimiser import OptimiserSettings


class Minibatches(NamedTuple):
    """Arrays of [minibatch, sample, ...]."""

    experience: Experience  # with normalised observations, unless there is a `normaliser`
    importance: Array
    noise: Array  # [minibatch, 2, factor]: draws for the online network and the target network
    normaliser: Normaliser | None = None  # for observations that are kept as bytes

    def normalised(self) -> Experience:
        return self.experience.normalised(self.normaliser)


@dataclass(frozen=True)
class LearningSettings:
    optimiser: OptimiserSettings
    target_interval: int
    target_tau: float


class Statistics(NamedTuple):
    """Means over samples."""

    value_loss: float
    mean_value: float  # of the targets
    beyond_range: float  # the share of the targets that lay outside the support


class Learner(HasTarget, Protocol):
    def learn(self, batches: Minibatches, settings: LearningSettings) -> None:
        """Takes a step on each minibatch. A device may still be at work when it returns."""

    def take_results(self) -> tuple[Array, Statistics]:
        """Of the steps since the last call: each sample's error, for its priority, and means."""

    def last_gradients(self) -> Tensors:
        """The last minibatch's, before clipping."""
