"""Torch modules that run forward and backward on OpenCL. See docs/layers.md."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import torch
from torch import Tensor

from walker_tui.cl.usage import LayerUsage
from walker_tui.networks.description import Activation
from walker_tui.nn.convolution import convolve
from walker_tui.nn.functions import activate, dense

if TYPE_CHECKING:
    from walker_tui.cl.layers import LayerKernels

__all__ = ["Conv2d", "Linear", "LinearReLU", "LinearTanh", "ReLU", "Tanh", "configure", "stats"]

_shared: list[LayerKernels] = []


def configure(**settings: object) -> None:
    """Starts afresh, with empty caches. It takes the config keys `device`, `opencl_min_elements`
    and `opencl`, which is a mapping."""
    from walker_tui.cl.choice import DeviceWish, open_device
    from walker_tui.cl.probe import trial_gflops
    from walker_tui.config.request import checked, from_values
    from walker_tui.nn.kernels import layer_kernels

    config = checked(from_values(settings, "configure()"))
    device = open_device(DeviceWish(config.device, config.opencl.lanes), trial_gflops)
    _shared[:] = [layer_kernels(device, config)]


def stats() -> LayerUsage:
    """The caches' hits, misses, evictions and bytes, and the calls on each path."""
    return _kernels().usage()


def _kernels() -> LayerKernels:
    if not _shared:
        configure()
    return _shared[0]


class Linear(torch.nn.Linear):
    activation: ClassVar[Activation | None] = None

    def forward(self, input: Tensor) -> Tensor:
        return dense(_kernels(), input, self.weight, self.bias, self.activation)


class LinearReLU(Linear):
    activation = "relu"


class LinearTanh(Linear):
    activation = "tanh"


class Conv2d(torch.nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        return convolve(_kernels(), self, input)


class ReLU(torch.nn.ReLU):
    def forward(self, input: Tensor) -> Tensor:
        if self.inplace:
            return input.copy_(activate(_kernels(), input, "relu"))
        return activate(_kernels(), input, "relu")


class Tanh(torch.nn.Tanh):
    def forward(self, input: Tensor) -> Tensor:
        return activate(_kernels(), input, "tanh")
