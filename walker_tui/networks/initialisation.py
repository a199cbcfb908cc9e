"""The weights that training starts from."""

from collections.abc import Sequence

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.networks.description import SIGMA, Architecture

HIDDEN_GAIN = 2**0.5
BLOCK_GAIN = 0.1  # so that a residual block starts near the identity
LONGEST_MEMORY = 32  # steps, of a new unit's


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
    return _with_encoder_adjusted(architecture, weights, 1 / HIDDEN_GAIN)


def _with_encoder_adjusted(architecture: Architecture, weights: Tensors, gain: float) -> Tensors:
    """`gain` is for the memory's weights."""
    torso = architecture.actor.torso
    for layer in torso.convolutions:
        weights[layer.weight] *= BLOCK_GAIN if layer.ends_block else 1
    if memory := torso.memory:
        for layer in memory:
            weights[layer.weight] *= gain
        # Units start with time scales of all lengths (Tallec and Ollivier, 2018).
        update_gate = slice(memory.width, 2 * memory.width)
        biases = np.linspace(0, np.log(LONGEST_MEMORY), memory.width)
        weights[memory.from_state.bias][update_gate] = biases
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
    return _with_encoder_adjusted(architecture, weights, 1.0)
