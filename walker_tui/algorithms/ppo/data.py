"""The data that passes between a collector, a learner and the validator."""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple, Protocol

import numpy as np

from walker_tui.algorithms.ppo.networks import head_of
from walker_tui.arrays import Array, Tensors
from walker_tui.networks.description import Architecture
from walker_tui.networks.normaliser import Normaliser
from walker_tui.networks.optimiser import Model, OptimiserSettings

ADVANTAGE_EPSILON = 1e-8  # under the square root, so that mere rounding is not blown up
KL_MARGIN = 1.5  # on `target_kl`, as in Stable-Baselines3


@dataclass(frozen=True)
class Rollout:
    """Arrays of [step, env, ...]."""

    observation: Array  # normalised, unless there is a `normaliser`
    state: Array  # the memory's, before the step
    action: Array  # as sampled, before any clipping; a choice is its index
    log_prob: Array
    value: Array  # the critic's output
    horizon: Array  # the factor on that: 1, or less as a time limit nears (see horizon.py)
    reward: Array  # as shaped for training
    continues: Array  # 1 if the env's next sample is in the same episode, else 0
    bootstrap_value: Array  # the value of the state that a time-out or the rollout's end cut off
    forbidden: Array  # a bit for each choice that was not legal: see `pack_forbidden`
    weight: Array  # 1, or 0 where the agent had left, and there is no sample
    normaliser: Normaliser | None = None  # for observations that are kept as bytes

    def inputs(self, observations: Array) -> Array:
        """The networks', for some of `observation`."""
        return self.normaliser.apply(observations) if self.normaliser else observations


ROLLOUT_FIELDS = tuple(field.name for field in fields(Rollout) if field.name != "normaliser")


def mask_words(architecture: Architecture) -> int:
    return -(-head_of(architecture).logits // 32)


@dataclass(frozen=True)
class UpdateSettings:
    gamma: float
    lam: float
    clip: float
    entropy_coef: float
    vf_coef: float
    epochs: int
    mini_batch_size: int
    optimiser: OptimiserSettings
    value_clip: float = math.inf
    normalises_advantages: bool = True
    kl_limit: float = math.inf  # a minibatch whose KL is above it ends the update, with no step
    sequence_steps: int = 1  # that the gradient goes back through; 1 without memory


class Losses(NamedTuple):
    """Means over samples."""

    policy_loss: float
    value_loss: float
    entropy: float
    approx_kl: float
    clip_fraction: float


class UpdateReport(NamedTuple):
    losses: Losses
    explained_variance: float
    target_mean_square: float


@dataclass(frozen=True)
class MinibatchResult:
    """What a learner makes of one minibatch, for the validator."""

    advantages: Array
    losses: Losses
    gradients: Tensors  # before clipping


class Learner(Protocol):
    @property
    def model(self) -> Model: ...

    def set_rollout(self, rollout: Rollout) -> None: ...

    def get_rollout(self) -> Rollout: ...

    def update(self, settings: UpdateSettings, random: np.random.Generator) -> UpdateReport: ...

    def whole_gradient(self, settings: UpdateSettings) -> tuple[UpdateReport, Tensors]:
        """Of the rollout as one minibatch. It takes no step."""

    def step_on(self, chosen: Array, settings: UpdateSettings) -> MinibatchResult:
        """Takes one step on the `chosen` samples of [step, env]. This uses up the rollout."""


def minibatch_bounds(units: int, samples: int, mini_batch_size: int) -> list[int]:
    """Cuts `units` that hold `samples` into near-equal minibatches, so that none is tiny."""
    count = min(units, -(-samples // mini_batch_size))
    return [units * index // count for index in range(count + 1)]


def explained_variance(advantage_variance: float, target_variance: float) -> float:
    return 1.0 - advantage_variance / target_variance if target_variance > 0 else np.nan
