"""A network's forward pass in NumPy, for acting on the host."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from walker_tui.arrays import Array, Tensors
from walker_tui.networks.description import Architecture, Image, Layer, Network, Torso
from walker_tui.networks.distributions import Distribution


def forward(network: Network, weights: Tensors, inputs: Array) -> list[Array]:
    """Each head's outputs, for one input or a batch of any shape."""
    last = _activate(network.torso, pre_activations(network.torso, weights, inputs)[-1])
    return [_linear(head, weights, last) for head in network.heads]


def pre_activations(torso: Torso, weights: Tensors, inputs: Array) -> list[Array]:
    """Each dense layer's output before its activation."""
    if torso.image:
        inputs = _convolve(torso, torso.image, weights, inputs)
    outputs: list[Array] = []
    for layer in torso.dense:
        inputs = _activate(torso, outputs[-1]) if outputs else inputs
        outputs.append(_linear(layer, weights, inputs))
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
    outputs: Array = np.tanh(values) if torso.activation == "tanh" else np.maximum(values, 0)
    return outputs


def _convolve(torso: Torso, image: Image, weights: Tensors, inputs: Array) -> Array:
    planes = inputs.reshape(-1, *image.shape).transpose(image.batch_order)
    for layer in torso.convolutions:
        windows = sliding_window_view(planes, layer.shape[2:], (2, 3))
        windows = windows[:, :, :: layer.stride, :: layer.stride]
        filtered = np.tensordot(windows, weights[layer.weight], ((1, 4, 5), (1, 2, 3)))
        planes = _activate(torso, np.moveaxis(filtered + weights[layer.bias], -1, 1))
    return planes.reshape(*inputs.shape[:-1], torso.dense[0].fan_in)
