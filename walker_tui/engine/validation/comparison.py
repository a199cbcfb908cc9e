"""Measures of how far a learner is from torch, for any algorithm's check."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from walker_tui.arrays import Array, Tensors
from walker_tui.networks.description import Architecture, Torso
from walker_tui.networks.in_numpy import convolved, encode, pre_activations
from walker_tui.networks.optimiser import ModelState, OptimiserSettings

if TYPE_CHECKING:
    from walker_tui.networks.in_torch import TorchModel

TOLERANCE = 5e-3
CHECKING_LR = 1.0  # at the real rate, most of a step would be lost in the weights' rounding
CHECKING_TAU = 0.25  # likewise, for a target network
STEP_FLOOR = 0.01  # a smaller step is lost in the weights' rounding
RELU_MARGIN = 1e-5  # of a layer's largest pre-activation
CONVOLUTION_MARGIN = 3e-7  # less, or few pictures would have all of their many units clear
KINKED = ("relu", "leaky_relu")
# A gradient tensor is measured against at least this share of the largest, and at least this
# size: near an optimum a gradient is a sum that cancels, and its rounding does not.
GRADIENT_SHARE, GRADIENT_FLOOR = 0.01, 0.01


def clear_of_relu(architecture: Architecture, weights: Tensors, inputs: Array) -> Array:
    """The samples at which rounding alone cannot switch a ReLU on or off."""
    torso = architecture.actor.torso
    is_clear = dense_clear_of_relu(architecture, weights, encode(torso, weights, inputs))
    return np.asarray(is_clear & convolutions_clear_of_relu(torso, weights, inputs))


def dense_clear_of_relu(architecture: Architecture, weights: Tensors, features: Array) -> Array:
    are_clear = [torso_clear_of_relu(n.torso, weights, features) for n in architecture.networks]
    return np.asarray(np.all(are_clear, axis=0))


def torso_clear_of_relu(torso: Torso, weights: Tensors, features: Array) -> Array:
    is_clear = np.ones(len(features), bool)
    if torso.activation in KINKED:
        for values in map(np.abs, pre_activations(torso, weights, features)):
            is_clear &= values.min(axis=1) > RELU_MARGIN * values.max(axis=1)
    return is_clear


def convolutions_clear_of_relu(torso: Torso, weights: Tensors, inputs: Array) -> Array:
    is_clear = np.ones(len(inputs), bool)
    if torso.image and torso.activation in KINKED:
        for output in convolved(torso, weights, inputs):
            values = np.abs(output).reshape(len(inputs), -1)
            least = values.min(axis=1, where=values > 0, initial=np.inf)  # zero has no rounding
            is_clear &= least > CONVOLUTION_MARGIN * values.max(axis=1)
    return is_clear


def relative_error(ours: ArrayLike, reference: ArrayLike, floor: float) -> float:
    """The largest difference over the largest reference. Infinite if any value is not finite."""
    if not (np.isfinite(ours).all() and np.isfinite(reference).all()):
        return np.inf
    difference = np.abs(np.subtract(ours, reference)).max()
    return float(difference / max(np.abs(reference).max(), floor))


def gradient_errors(ours: Tensors, references: Tensors) -> dict[str, float]:
    largest = max(np.abs(each).max() for each in references.values())
    floor = max(GRADIENT_SHARE * largest, GRADIENT_FLOOR)
    return {
        f"gradient of {name}": relative_error(ours[name], reference, floor)
        for name, reference in references.items()
    }


def target_errors(
    before: Tensors, weights: Tensors, tau: float, after: Tensors
) -> dict[str, float]:
    """Of a target network's move towards `weights`."""
    return {
        f"target's {name}": relative_error(
            after[name], was + tau * (weights[name] - was), STEP_FLOOR
        )
        for name, was in before.items()
    }


def optimiser_errors(
    twin: "TorchModel",
    before: ModelState,
    gradients: Tensors,
    settings: OptimiserSettings,
    after: ModelState,
) -> dict[str, float]:
    """Torch steps from the learner's own gradients, so that only the optimisers are compared."""
    from walker_tui.networks.in_torch import from_numpy

    def joined(tensors: Tensors) -> Array:
        return np.concatenate([tensors[name].ravel() for name in before.weights])

    twin.load(before)
    twin.step(from_numpy(gradients), settings)
    theirs = twin.state()
    errors = {
        f"step of {name}": relative_error(
            after.weights[name] - was, theirs.weights[name] - was, STEP_FLOOR
        )
        for name, was in before.weights.items()
    }
    return errors | {
        "Adam means": relative_error(joined(after.adam_means), joined(theirs.adam_means), 1e-12),
        "Adam squares": relative_error(
            joined(after.adam_squares), joined(theirs.adam_squares), 1e-12
        ),
    }
