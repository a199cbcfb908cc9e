"""The weights that training starts from."""

from collections.abc import Sequence

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.networks.description import SIGMA, Architecture

HIDDEN_GAIN = 2**0.5


def orthogonal_weights(
    architecture: Architecture, random: np.random.Generator, head_gains: Sequence[float]
) -> Tensors:
    """`head_gains` has one gain for each network. Biases are zero."""
    weights = architecture.zeros() | architecture.own_weights()
    for network, head_gain in zip(architecture.networks, head_gains, strict=True):
        for layer in network.layers:
            gain = head_gain if layer in network.heads else HIDDEN_GAIN
            matrix = _orthogonal(random, layer.outputs, layer.fan_in)
            weights[layer.weight][:] = gain * matrix.reshape(layer.shape)
    return weights


def _orthogonal(random: np.random.Generator, rows: int, columns: int) -> Array:
    basis, triangle = np.linalg.qr(random.standard_normal((max(rows, columns), min(rows, columns))))
    basis *= np.sign(np.diag(triangle))
    return basis if rows >= columns else basis.T


def uniform_weights(
    architecture: Architecture, random: np.random.Generator, noise: float = 0.0
) -> Tensors:
    """Within 1 / sqrt(fan-in), as torch's are. A noisy layer's sigma is `noise` times that."""
    weights = architecture.zeros() | architecture.own_weights()
    for layer in architecture.layers:
        bound = layer.fan_in**-0.5
        for name, shape in layer.shapes().items():
            weights[name][:] = random.uniform(-bound, bound, shape)
            if layer.is_noisy:
                weights[SIGMA + name][:] = noise * bound
    return weights
