"""The whole update in kernels. The host only uploads minibatches."""

import numpy as np

from walker_tui.algorithms.zero.config import LossWeights
from walker_tui.algorithms.zero.data import Samples, Statistics
from walker_tui.algorithms.zero.device_search import KERNELS, head_defines
from walker_tui.algorithms.zero.networks import head_of
from walker_tui.arrays import Tensors
from walker_tui.cl.device import Device
from walker_tui.cl.nn.model import DeviceModel, LossProgram
from walker_tui.cl.shape import BATCH, TILE_ROWS
from walker_tui.networks.description import Architecture
from walker_tui.networks.optimiser import OptimiserSettings
from walker_tui.search.gumbel import children_for
from walker_tui.structs import Field, Source, Struct

LOSS_WEIGHTS = Struct.of_scalars("LossWeights", value="f4", model="f4", state="f4")


def sample_struct(architecture: Architecture, steps: int) -> Struct:
    """One of `Samples`."""
    by_child = (steps, children_for(head_of(architecture).actions))
    members = [
        Field("input", (steps, architecture.inputs)),
        Field("children", by_child, "i4"),
        Field("policy", by_child),
        Field("action", (steps,), "i4"),
        *(Field(name, (steps,)) for name in ("value", "weight", "reward", "sign", "move_weight")),
    ]
    return Struct("Sample", members, has_lanes=False)


def passes_for(steps: int) -> int:
    """The prediction network's at each step, and the dynamics network's between them."""
    return 2 * steps - 1


class DeviceLearner:
    def __init__(
        self, device: Device, architecture: Architecture, steps: int, mini_batch_size: int
    ) -> None:
        sample, blocks = sample_struct(architecture, steps), device.shape.blocks(mini_batch_size)
        gradients = ((architecture.inputs + TILE_ROWS) * BATCH,)
        members = [Field("at_state", gradients), Field("at_input", gradients)]
        unrolled = Struct("Unrolled", members, has_lanes=False)
        sources: list[Source] = [sample, unrolled, LOSS_WEIGHTS]
        sources += [KERNELS / "heads.cl", KERNELS / "loss.cl"]
        defines = head_defines(architecture) | {"STEPS": steps}
        program = LossProgram(sources, defines, Statistics._fields, steps)
        self.model = model = DeviceModel(device, architecture, program, blocks)
        self._samples = device.buffer("rollout", sample.dtype(), blocks * device.shape.lanes)
        activations = model.layout.activations(BATCH).nbytes() // 4
        self._scratch = (
            device.buffer("scratch", "f4", model.slices, passes_for(steps), activations),
            device.buffer("scratch", unrolled.dtype(), model.slices),
        )

    def learn(
        self, samples: Samples, settings: OptimiserSettings, loss_weights: LossWeights
    ) -> None:
        model, count = self.model, len(samples.input)
        padded = np.zeros(self._samples.shape, self._samples.dtype)
        for name, array in samples._asdict().items():
            padded[name][:count] = array
        self._samples.write(padded)
        blocks = range(model.device.shape.blocks(count))
        loss = model.kernels["zero_loss"]
        weights = LOSS_WEIGHTS.value(**loss_weights._asdict())
        model.compute_gradient(loss, blocks, self._samples, *self._scratch, weights)
        model.step(settings)
        model.device.queue.flush()  # so that it learns while the host draws the next minibatch

    def take_statistics(self) -> Statistics:
        return Statistics(*self.model.take_statistics())

    def last_gradients(self) -> Tensors:
        return self.model.last_gradients()
