"""The data that passes between a collector, a learner and the validator."""

from dataclasses import dataclass, fields
from typing import NamedTuple, Protocol

import numpy as np

from walker_tui.model.network import Architecture, Array, Tensors, group, grouped

ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-5
# Muon's Newton-Schulz rounds, with the published polynomial.
MUON_ROUNDS = 3
MUON_POLYNOMIAL = (3.4445, -4.7750, 2.0315)
MUON_EPSILON = 1e-7
ADVANTAGE_EPSILON = 1e-8  # under the square root, so that mere rounding is not blown up


@dataclass(frozen=True)
class Rollout:
    """Arrays of [step, env, ...]."""

    observation: Array  # normalised
    action: Array  # as sampled, before any clipping; or a choice's index
    log_prob: Array
    value: Array
    reward: Array  # as shaped for training
    carries_on: Array  # 1 if the env's next sample is in the same episode, else 0
    tail_value: Array  # the value of the state that a time-out or the rollout's end cut off
    forbidden: Array  # a bit for each choice that was not legal: see `pack_forbidden`


ROLLOUT_FIELDS = tuple(field.name for field in fields(Rollout))


def mask_words(architecture: Architecture) -> int:
    return -(-architecture.actions // 32) if architecture.is_discrete else 0


def pack_forbidden(legal: Array) -> Array:
    """[..., choice] to 32-bit words, lowest bit first."""
    padding = [(0, 0)] * (legal.ndim - 1) + [(0, -legal.shape[-1] % 32)]
    return np.packbits(np.pad(~legal, padding), axis=-1, bitorder="little").view("<u4")


def unpack_legal(forbidden: Array, choices: int) -> Array:
    as_bytes = np.ascontiguousarray(forbidden, "<u4").view(np.uint8)
    return np.asarray(np.unpackbits(as_bytes, axis=-1, count=choices, bitorder="little") == 0)


class Episode(NamedTuple):
    score: float  # the env's own reward, unshaped
    length: int


@dataclass(frozen=True)
class UpdateSettings:
    lr: float
    gamma: float
    lam: float
    clip: float
    entropy_coef: float
    vf_coef: float
    max_grad_norm: float
    epochs: int
    mini_batch_size: int
    muon_gain: float  # on `lr`, for the hidden layers' weights; 0 leaves them to Adam
    min_log_std: float  # a floor, after each step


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
class LearnerState:
    weights: Tensors
    adam_means: Tensors
    adam_squares: Tensors
    adam_steps: int

    def optimiser_tensors(self) -> Tensors:
        moments = grouped("adam.means", self.adam_means) | grouped(
            "adam.squares", self.adam_squares
        )
        return moments | {"adam.steps": np.array(self.adam_steps, np.int64)}

    @classmethod
    def from_tensors(cls, weights: Tensors, tensors: Tensors) -> "LearnerState":
        means, squares = group("adam.means", tensors), group("adam.squares", tensors)
        return cls(weights, means, squares, int(tensors["adam.steps"]))


@dataclass(frozen=True)
class Trial:
    """What a learner makes of one minibatch, stage by stage."""

    advantages: Array
    losses: Losses
    gradients: Tensors
    stepped: LearnerState


class Learner(Protocol):
    """It has no weights until `load`."""

    architecture: Architecture

    def weights(self) -> Tensors: ...

    def state(self) -> LearnerState: ...

    def load(self, state: LearnerState) -> None: ...

    def set_weights(self, weights: Tensors) -> None: ...

    def accept(self, rollout: Rollout) -> None: ...

    def accepted(self) -> Rollout: ...

    def update(self, settings: UpdateSettings, random: np.random.Generator) -> UpdateReport: ...

    def trial(self, settings: UpdateSettings, chosen: Array) -> Trial:
        """Takes one step on the `chosen` samples and undoes it. This uses up the rollout."""


def minibatch_bounds(units: int, samples: int, mini_batch_size: int) -> list[int]:
    """Cuts `units` that hold `samples` into near-equal minibatches, so that none is tiny."""
    count = min(units, -(-samples // mini_batch_size))
    return [units * index // count for index in range(count + 1)]


def explained_variance(advantage_variance: float, target_variance: float) -> float:
    return 1.0 - advantage_variance / target_variance if target_variance > 0 else np.nan
