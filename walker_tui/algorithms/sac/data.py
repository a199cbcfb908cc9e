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
    noise: Array  # standard normal, for the actor's action at the observation
    next_noise: Array  # and at the next one
    normaliser: Normaliser | None = None  # for observations that are kept as bytes


@dataclass(frozen=True)
class LearningSettings:
    optimiser: OptimiserSettings
    target_tau: float
    target_entropy: float


class Statistics(NamedTuple):
    """Means over samples."""

    critic_loss: float
    actor_loss: float
    soft_value: float  # of the targets
    action_entropy: float


class Learner(HasTarget, Protocol):
    def learn(self, batches: Minibatches, settings: LearningSettings) -> None:
        """Takes a step on each minibatch. A device may still be at work when it returns."""

    def take_statistics(self) -> Statistics:
        """Of the steps since the last call."""

    def last_gradients(self) -> Tensors:
        """The last minibatch's, before clipping."""
