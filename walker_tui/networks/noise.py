"""Noisy layers with factorised noise (Fortunato and others, 2018).

A draw is a flat array. For each noisy layer in turn, it has a factor for each output and then
one for each input. A weight's noise is the product of its two factors.
"""

from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np

from walker_tui.arrays import Array
from walker_tui.networks.description import SIGMA, Architecture

AnyArray = TypeVar("AnyArray", bound=Any)  # NumPy's, or torch's


def factor_offsets(architecture: Architecture) -> list[int]:
    """Where each noisy layer's factors start in a draw, and last the size of a draw."""
    return [0, *accumulate(sum(layer.shape) for layer in architecture.noisy_layers)]


def draw_factors(architecture: Architecture, random: np.random.Generator, *batch: int) -> Array:
    normal = random.standard_normal((*batch, factor_offsets(architecture)[-1]), np.float32)
    return np.asarray(np.copysign(np.sqrt(np.abs(normal)), normal))


def with_noise(
    architecture: Architecture, weights: dict[str, AnyArray], factors: AnyArray
) -> dict[str, AnyArray]:
    """The weights that one forward pass uses."""
    noisy = dict(weights)
    spans = pairwise(factor_offsets(architecture))
    for layer, (start, end) in zip(architecture.noisy_layers, spans, strict=True):
        of_outputs = factors[start : start + layer.outputs]
        of_inputs = factors[start + layer.outputs : end]
        noise = {layer.weight: of_outputs[:, None] * of_inputs, layer.bias: of_outputs}
        for name in noise:
            noisy[name] = weights[name] + weights[SIGMA + name] * noise[name]
    return noisy
