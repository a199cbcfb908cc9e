"""Autograd for a convolution. Torch arranges the tensors as the kernels want them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.nn import functional, grad

from walker_tui.cl.nn.convolution_plan import DECLARATIONS, convolution_of, table_defines
from walker_tui.networks.description import Image
from walker_tui.nn.functions import goes_to_device

if TYPE_CHECKING:
    from walker_tui.cl.device import Kernel
    from walker_tui.cl.layers import LayerKernels

SOURCES = (DECLARATIONS, "nn/convolution.cl", "layers/convolution.cl")


def convolve(kernels: LayerKernels, layer: torch.nn.Conv2d, x: Tensor) -> Tensor:
    weight, bias, (stride, other_stride) = layer.weight, layer.bias, layer.stride
    is_plain = (layer.groups, layer.dilation, layer.padding_mode) == (1, (1, 1), "zeros")
    border = layer._reversed_padding_repeated_twice
    # Torch has the better words for shapes that do not fit.
    fits = x.ndim == 4 and x.shape[1] == layer.in_channels and stride == other_stride
    fits = fits and x.shape[2] + sum(border[2:]) >= weight.shape[2]
    fits = fits and x.shape[3] + sum(border[:2]) >= weight.shape[3]
    work = x.numel() * len(weight) if is_plain and fits else 0
    if not goes_to_device(kernels, work, x, weight, bias):
        return torch.nn.Conv2d.forward(layer, x)
    padded = functional.pad(x, border) if any(border) else x
    y: Tensor = _Convolve.apply(padded, weight, bias, stride, kernels)  # type: ignore[no-untyped-call]
    return y


def _in_vectors(tensor: Tensor, *multiples: int) -> Tensor:
    """Contiguous, with its last axes padded to these multiples, the last one first."""
    sizes = zip(reversed(tensor.shape), multiples, strict=False)
    padding = [n for size, multiple in sizes for n in (0, -size % multiple)]
    return (functional.pad(tensor, padding) if any(padding) else tensor).detach().contiguous()


def _program(kernels: LayerKernels, x: Tensor, filters: Tensor, stride: int) -> dict[str, Kernel]:
    """For `x` as [sample, row, column, channel] and `filters` as [row, column, channel, filter]."""
    (height, width, _, count), before = filters.shape, Image(1, *x.shape[1:])
    grid = ((before.rows - height) // stride + 1, (before.columns - width) // stride + 1)
    after = Image(1, *grid, count)
    plan = convolution_of(before, after, grid, (height, width), stride, kernels.device.shape)
    return kernels.build(SOURCES, table_defines([plan]) | {"ACTIVATION": "IDENTITY"})


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        stride: int,
        kernels: LayerKernels,
    ) -> Tensor:
        lanes = kernels.device.shape.lanes
        # Only an input that needs a gradient needs whole vectors of channels.
        channel_lanes = lanes if context.needs_input_grad[0] else 1
        arranged = _in_vectors(x.permute(0, 2, 3, 1), channel_lanes)
        filters = _in_vectors(weight.permute(2, 3, 1, 0), lanes, channel_lanes)
        offsets = _in_vectors(weight.new_zeros(len(weight)) if bias is None else bias, lanes)
        grid = [(x.shape[axis] - weight.shape[axis]) // stride + 1 for axis in (2, 3)]
        y = x.new_empty(len(x), *grid, filters.shape[-1])
        program = _program(kernels, arranged, filters, stride)
        given = [each.numpy() for each in (arranged, filters, offsets)]
        kernels.run(program["convolution_forward"], given, [y.numpy()], len(x))
        context.stride, context.kernels, context.program = stride, kernels, program
        context.save_for_backward(x, weight, arranged, filters)
        return y[..., : len(weight)].permute(0, 3, 1, 2).contiguous()

    @staticmethod
    def backward(context: Any, y_gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight, arranged, filters), kernels = context.saved_tensors, context.kernels
        wanted = context.needs_input_grad[:3]
        if torch.is_grad_enabled():  # the gradient will itself be differentiated
            x_gradient = grad.conv2d_input(x.shape, weight, y_gradient, context.stride)  # type: ignore[no-untyped-call]
            weight_gradient = grad.conv2d_weight(x, weight.shape, y_gradient, context.stride)  # type: ignore[no-untyped-call]
        else:
            gradient = _in_vectors(y_gradient.permute(0, 2, 3, 1), kernels.device.shape.lanes)
            given = [each.contiguous().numpy() for each in (arranged, filters.mT, gradient)]
            sums = filters.new_empty(kernels.device.shape.groups, *filters.shape)
            at_input = torch.empty_like(arranged)
            results = [sums.numpy(), at_input.numpy() if wanted[0] else None]
            kernels.run(context.program["convolution_backward"], given, results, len(x))
            x_gradient = at_input[..., : x.shape[1]].permute(0, 3, 1, 2)
            weight_gradient = sums.sum(0).permute(3, 2, 0, 1)[: len(weight), : x.shape[1]]
        every = zip((x_gradient, weight_gradient, y_gradient.sum((0, 2, 3))), wanted, strict=True)
        return *(each if is_wanted else None for each, is_wanted in every), None, None
