"""A network's forward pass in NumPy, for acting on the host."""

from collections.abc import Callable

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.networks.description import Architecture, Layer, Memory, Network, Torso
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
    """Each head's outputs, for one input or a batch of any shape. Any memory is blank."""
    return forward_dense(network, weights, encode(network.torso, weights, inputs))


def encode(torso: Torso, weights: Tensors, inputs: Array, state: Array | None = None) -> Array:
    """The features, which end with the memory's next `state`."""
    if torso.image:
        planes = np.moveaxis(_activate(torso, convolved(torso, weights, inputs)[-1]), -1, 1)
        flat = planes.reshape(*inputs.shape[:-1], torso.maps[-1].size)
        inputs = np.concatenate([flat, inputs[..., torso.pixels :]], -1)
    if torso.memory:
        if state is None:
            state = np.zeros((*inputs.shape[:-1], torso.memory.width), np.float32)
        inputs = np.concatenate([inputs, _remember(torso.memory, weights, inputs, state)], -1)
    return inputs


def state_in(torso: Torso, features: Array) -> Array:
    """It is empty if there is no memory."""
    return features[..., features.shape[-1] - (torso.memory.width if torso.memory else 0) :]


def forward_dense(network: Network, weights: Tensors, features: Array) -> list[Array]:
    last = _activate(network.torso, pre_activations(network.torso, weights, features)[-1])
    return [_linear(head, weights, last) for head in network.heads]


def pre_activations(torso: Torso, weights: Tensors, features: Array) -> list[Array]:
    """Each dense layer's output before its activation."""
    inputs = torso.module.forward_in_numpy(weights, features) if torso.module else features
    outputs: list[Array] = []
    for layer, skips in zip(torso.dense, torso.skips, strict=True):
        earlier, inputs = inputs, _activate(torso, outputs[-1]) if outputs else inputs
        output = _linear(layer, weights, inputs)
        outputs.append(output + earlier if skips else output)
    return outputs


def action_distribution(
    architecture: Architecture, weights: Tensors, inputs: Array, legal: Array | None = None
) -> Distribution:
    features = encode(architecture.actor.torso, weights, inputs)
    return distribution_from(architecture, weights, features, legal)


def distribution_from(
    architecture: Architecture, weights: Tensors, features: Array, legal: Array | None
) -> Distribution:
    outputs = forward_dense(architecture.actor, weights, features)
    return architecture.policy_head.distribution(outputs, weights, legal)


def convolved(torso: Torso, weights: Tensors, inputs: Array) -> list[Array]:
    """Each convolution's output before its activation, as [sample, row, column, filter]."""
    outputs: list[Array] = []
    maps = inputs[..., : torso.pixels].reshape(-1, *torso.maps[0])
    for layer in torso.convolutions:
        earlier, maps = maps, _activate(torso, outputs[-1])[:, None] if outputs else maps
        output = _convolve(layer, weights, maps)
        outputs.append(output + earlier[:, 0] if layer.ends_block else output)
    return outputs


def _linear(layer: Layer, weights: Tensors, inputs: Array) -> Array:
    outputs: Array = inputs @ weights[layer.weight].T + weights[layer.bias]
    return outputs


def _activate(torso: Torso, values: Array) -> Array:
    return ACTIVATIONS[torso.activation](values)


def _convolve(layer: Layer, weights: Tensors, maps: Array) -> Array:
    """`maps` has a batch's axis and then an `Image`'s. It is one product with all the windows."""
    (filters, _, height, width), stride = layer.shape, layer.stride
    if border := layer.padding:
        maps = np.pad(maps, [(0, 0), (0, 0), (border, border), (border, border), (0, 0)])
    maps = np.ascontiguousarray(maps)
    samples, frames, rows, columns, channels = maps.shape
    by_sample, by_frame, by_row, by_column, _ = maps.strides
    grid = (samples, (rows - height) // stride + 1, (columns - width) // stride + 1)
    # Each row of a window is one item, which NumPy copies far quicker than its numbers one by one.
    window_row = np.dtype((np.void, width * channels * maps.itemsize))
    steps = (by_sample, stride * by_row, stride * by_column, by_frame, by_row)
    windows = np.ndarray((*grid, frames, height), window_row, maps, strides=steps)
    table = windows.copy().view(maps.dtype).reshape(-1, layer.fan_in)
    weight = weights[layer.weight].reshape(filters, frames, channels, height, width)
    outputs: Array = table @ weight.transpose(1, 3, 4, 2, 0).reshape(-1, filters)
    outputs += weights[layer.bias]
    return outputs.reshape(*grid, filters)


def _remember(memory: Memory, weights: Tensors, inputs: Array, state: Array) -> Array:
    new, old = (
        _linear(memory.from_input, weights, inputs),
        _linear(memory.from_state, weights, state),
    )
    width = memory.width
    gates = _sigmoid(new[..., : 2 * width] + old[..., : 2 * width])
    candidate = np.tanh(new[..., 2 * width :] + gates[..., :width] * old[..., 2 * width :])
    return np.asarray(candidate + gates[..., width:] * (state - candidate))
