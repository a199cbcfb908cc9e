"""What the optimisers share between torch and the device."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from walker_tui.arrays import Tensors, group, grouped
from walker_tui.networks.description import Architecture

ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-5
# Muon's Newton-Schulz rounds, with the published polynomial.
MUON_ROUNDS = 3
MUON_POLYNOMIAL = (3.4445, -4.7750, 2.0315)
MUON_EPSILON = 1e-7


@dataclass(frozen=True)
class OptimiserSettings:
    lr: float
    max_grad_norm: float
    muon_gain: float = 0.0  # on `lr`, for the hidden layers' weights; 0 leaves them to Adam
    head_floor: float = -math.inf  # after each step, the least value of the policy head's tensors
    weight_decay: float = 0.0
    is_decay_decoupled: bool = True  # as in AdamW; otherwise it is added to the gradient
    sgd_momentum: float | None = None  # SGD takes Adam's place, with its velocity in Adam's means

    @property
    def gradient_decay(self) -> float:
        return 0.0 if self.is_decay_decoupled else self.weight_decay

    @property
    def decay_factor(self) -> float:
        """On every weight, before a step."""
        return 1 - self.lr * (self.weight_decay - self.gradient_decay)


@dataclass(frozen=True)
class ModelState:
    weights: Tensors
    adam_means: Tensors
    adam_squares: Tensors
    adam_steps: int

    @classmethod
    def fresh(cls, weights: Tensors) -> "ModelState":
        zeros = {name: np.zeros_like(weight) for name, weight in weights.items()}
        return cls(weights, zeros, zeros, 0)

    def optimiser_tensors(self) -> Tensors:
        return (
            grouped("adam.means", self.adam_means)
            | grouped("adam.squares", self.adam_squares)
            | {"adam.steps": np.array(self.adam_steps, np.int64)}
        )

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> "ModelState":
        """From a checkpoint's tensors."""
        means, squares = group("adam.means", tensors), group("adam.squares", tensors)
        return cls(group("weights", tensors), means, squares, int(tensors["adam.steps"]))


class Model(Protocol):
    """What `TorchModel` and `DeviceModel` both offer."""

    architecture: Architecture

    def weights(self) -> Tensors: ...

    def set_weights(self, weights: Tensors) -> None: ...

    def state(self) -> ModelState: ...

    def load(self, state: ModelState) -> None: ...
