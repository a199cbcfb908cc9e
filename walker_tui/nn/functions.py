"""Autograd for the layers' kernels. Work that they do not suit goes to torch, and is counted."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from walker_tui.arrays import Array
from walker_tui.cl.layers import ACTIVATIONS
from walker_tui.networks.description import Activation
from walker_tui.networks.in_torch import activate_in_torch, dense_in_torch

if TYPE_CHECKING:
    from walker_tui.cl.layers import LayerKernels

MOST_ELEMENTS = 2**30  # of one tensor: the kernels count in 32 bits


def dense(
    kernels: LayerKernels,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    activation: Activation | None,
) -> Tensor:
    if activation not in ACTIVATIONS:
        return activate_in_torch(dense(kernels, x, weight, bias, None), activation)
    # Torch has the better words for shapes that do not fit.
    fits = x.shape[-1:] == weight.shape[1:] and (bias is None or bias.shape == weight.shape[:1])
    if not goes_to_device(kernels, x.numel() * len(weight) if fits else 0, x, weight, bias):
        return dense_in_torch(x, weight, bias, activation)
    y: Tensor = _Dense.apply(x, weight, bias, activation, kernels)  # type: ignore[no-untyped-call]
    return y


def activate(kernels: LayerKernels, x: Tensor, activation: Activation) -> Tensor:
    if not goes_to_device(kernels, x.numel(), x):
        return activate_in_torch(x, activation)
    y: Tensor = _Activate.apply(x, activation, kernels)  # type: ignore[no-untyped-call]
    return y


def goes_to_device(kernels: LayerKernels, work: int, *tensors: Tensor | None) -> bool:
    goes = work >= max(kernels.limits.min_elements, 1) and all(
        t.dtype == torch.float32
        and t.is_cpu
        and t.layout == torch.strided
        and t.numel() <= MOST_ELEMENTS
        for t in tensors
        if t is not None
    )
    kernels.calls["opencl" if goes else "torch"] += 1
    return goes


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


def _optional_array(tensor: Tensor | None) -> Array | None:
    return None if tensor is None else _array(tensor)


def _activation_gradient_in_torch(
    y: Tensor | None, y_gradient: Tensor, activation: Activation | None
) -> Tensor:
    """For a gradient that will itself be differentiated, which needs torch's graph."""
    if y is None:
        return y_gradient
    return y_gradient * (1 - y * y if activation == "tanh" else y > 0)


class _Dense(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        activation: Activation | None,
        kernels: LayerKernels,
    ) -> Tensor:
        y = x.new_empty(*x.shape[:-1], len(weight))
        kernels.forward(_array(x), _array(weight), _optional_array(bias), activation, _array(y))
        context.activation, context.kernels = activation, kernels
        context.save_for_backward(x, weight, y if activation else None)
        return y

    @staticmethod
    def backward(context: Any, y_gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight, y), activation = context.saved_tensors, context.activation
        wanted, gradients = context.needs_input_grad[:3], list[Tensor | None]()
        if torch.is_grad_enabled():
            gradient = _activation_gradient_in_torch(y, y_gradient, activation)
            rows = gradient.reshape(-1, len(weight))
            every = (gradient @ weight, rows.T @ x.reshape(len(rows), -1), rows.sum(0))
            gradients += (
                each if is_wanted else None for each, is_wanted in zip(every, wanted, strict=True)
            )
        else:
            shapes = zip((x.shape, weight.shape, weight.shape[:1]), wanted, strict=True)
            gradients += (x.new_empty(shape) if is_wanted else None for shape, is_wanted in shapes)
            given = (_array(x), _array(weight), activation, _optional_array(y), _array(y_gradient))
            context.kernels.backward(*given, *map(_optional_array, gradients))
        return *gradients, None, None


class _Activate(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, activation: Activation, kernels: LayerKernels) -> Tensor:
        y = x.new_empty(x.shape)
        kernels.activate(activation, _array(x), _array(y))
        context.activation, context.kernels = activation, kernels
        context.save_for_backward(y)
        return y

    @staticmethod
    def backward(context: Any, y_gradient: Tensor) -> tuple[Tensor, None, None]:
        (y,) = context.saved_tensors
        if torch.is_grad_enabled():
            return _activation_gradient_in_torch(y, y_gradient, context.activation), None, None
        x_gradient = y.new_empty(y.shape)
        context.kernels.activation_backward(
            context.activation, _array(y), _array(y_gradient), _array(x_gradient)
        )
        return x_gradient, None, None
