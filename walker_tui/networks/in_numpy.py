"""A network's forward pass in NumPy, for acting on the host."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from walker_tui.arrays import Array, Tensors
from walker_tui.networks.description import Architecture, Image, Layer, Network, Torso
from walker_tui.networks.distributions import Distribution

# Of 1 - erf(x), within 1.5e-7 (Abramowitz and Stegun, 7.1.26). NumPy has no erf.
ERF_SCALE = 0.3275911
ERF_POLYNOMIAL = np.array([1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0])


def _gelu(x: Array) -> Array:
    size = np.abs(x) * 0.5**0.5
    tail = np.polyval(ERF_POLYNOMIAL, 1 / (1 + ERF_SCALE * size)) * np.exp(-(size**2)) / 2
    return np.asarray(x * np.where(x < 0, tail, 1 - tail), x.dtype)


def _sigmoid(x: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))


ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x: np.maximum(x, 0.01 * x),
    "elu": lambda x: np.maximum(x, np.expm1(np.minimum(x, 0))),
    "sigmoid": _sigmoid,
    "silu": lambda x: x * _sigmoid(x),
    "gelu": _gelu,
}


def forward(network: Network, weights: Tensors, inputs: Array) -> list[Array]:
    """Each head's outputs, for one input or a batch of any shape."""
    last = _activate(network.torso, pre_activations(network.torso, weights, inputs)[-1])
    return [_linear(head, weights, last) for head in network.heads]


def pre_activations(torso: Torso, weights: Tensors, inputs: Array) -> list[Array]:
    """Each dense layer's output before its activation."""
    if torso.module:
        inputs = torso.module.forward_in_numpy(weights, inputs)
    if torso.image:
        inputs = _convolve(torso, torso.image, weights, inputs)
    outputs: list[Array] = []
    for layer, skips in zip(torso.dense, torso.skips, strict=True):
        earlier, inputs = inputs, _activate(torso, outputs[-1]) if outputs else inputs
        output = _linear(layer, weights, inputs)
        outputs.append(output + earlier if skips else output)
    return outputs


def action_distribution(
    architecture: Architecture, weights: Tensors, inputs: Array, legal: Array | None = None
) -> Distribution:
    outputs = forward(architecture.actor, weights, inputs)
    return architecture.policy_head.distribution(outputs, weights, legal)


def _linear(layer: Layer, weights: Tensors, inputs: Array) -> Array:
    outputs: Array = inputs @ weights[layer.weight].T + weights[layer.bias]
    return outputs


def _activate(torso: Torso, values: Array) -> Array:
    return ACTIVATIONS[torso.activation](values)


def _convolve(torso: Torso, image: Image, weights: Tensors, inputs: Array) -> Array:
    planes = inputs.reshape(-1, *image.shape).transpose(image.batch_order)
    for layer in torso.convolutions:
        windows = sliding_window_view(planes, layer.shape[2:], (2, 3))
        windows = windows[:, :, :: layer.stride, :: layer.stride]
        filtered = np.tensordot(windows, weights[layer.weight], ((1, 4, 5), (1, 2, 3)))
        planes = _activate(torso, np.moveaxis(filtered + weights[layer.bias], -1, 1))
    return planes.reshape(*inputs.shape[:-1], torso.dense[0].fan_in)
