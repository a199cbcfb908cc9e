"""The whole update in kernels. The host only uploads its samples."""

import numpy as np

from walker_tui.algorithms.nfsp.collectors import KERNELS
from walker_tui.algorithms.nfsp.data import Losses, Packing, Samples
from walker_tui.arrays import Array, Tensors
from walker_tui.cl.device import Argument, Buffer, Device
from walker_tui.cl.nn.model import DeviceModel, LossProgram
from walker_tui.cl.nn.policy_heads import DISTRIBUTIONS, distribution_defines
from walker_tui.cl.shape import BATCH
from walker_tui.networks.description import Architecture
from walker_tui.networks.optimiser import OptimiserSettings


class DeviceLearner:
    def __init__(
        self, device: Device, architecture: Architecture, packing: Packing, mini_batch_size: int
    ) -> None:
        defines = distribution_defines(architecture) | packing.defines()
        program = LossProgram([DISTRIBUTIONS, KERNELS / "loss.cl"], defines, Losses._fields)
        self.model = DeviceModel(
            device, architecture, program, device.shape.blocks(mini_batch_size)
        )
        self._target = device.buffer("weights", "f4", self.model.layout.learned_size)
        self._targets = device.buffer("scratch", "f4", self.model.slices, BATCH)

    def learn(self, samples: Samples, mini_batch_size: int, settings: OptimiserSettings) -> Losses:
        model, shape = self.model, self.model.device.shape
        blocks = shape.blocks(mini_batch_size)
        uploaded = [self._uploaded(each, mini_batch_size, blocks * shape.lanes) for each in samples]
        self._target.copy_from(model.parameters)
        for first in range(0, len(samples.action) // mini_batch_size * blocks, blocks):
            arguments: tuple[Argument, ...] = (
                self._target,
                *uploaded,
                self._targets,
                first * shape.lanes + mini_batch_size,
            )
            model.compute_gradient(
                model.kernels["nfsp_loss"], range(first, first + blocks), *arguments
            )
            model.step(settings)
        return Losses(*model.take_statistics())

    def _uploaded(self, array: Array, size: int, padded_size: int) -> Buffer:
        """Each minibatch is padded to whole blocks."""
        minibatches = array.reshape(len(array) // size, size, -1)
        if padded_size > size:
            minibatches = np.pad(minibatches, [(0, 0), (0, padded_size - size), (0, 0)], "edge")
        buffer = self.model.device.buffer("rollout", array.dtype, *minibatches.shape)
        buffer.write(minibatches)
        return buffer

    def last_gradients(self) -> Tensors:
        return self.model.last_gradients()
