"""SAC's whole update in kernels. The host uploads minibatches, with their noise."""

from pathlib import Path

import numpy as np

from walker_tui.algorithms.sac.data import LearningSettings, Minibatches, Statistics
from walker_tui.algorithms.sac.networks import LOG_STD_RANGE, action_count
from walker_tui.cl.device import Device
from walker_tui.cl.lanes import uploaded_samples
from walker_tui.cl.nn.layout import Layout, observation_field
from walker_tui.cl.nn.model import DeviceModel, LossProgram
from walker_tui.cl.nn.places import round_up
from walker_tui.cl.nn.target import DeviceTargetLearner
from walker_tui.cl.shape import BATCH, TILE_ROWS, KernelShape
from walker_tui.networks.description import Architecture
from walker_tui.structs import Field, Struct

LOSS = Path(__file__).with_name("kernels") / "loss.cl"
CACHED_PARAMETERS = 2**17  # with their gradients and targets, these fill a core's own cache


def samples_struct(architecture: Architecture, takes_bytes: bool) -> Struct:
    """One block of samples, with fields of `Experience` and `Minibatches`."""
    members = [
        observation_field("observation", architecture, takes_bytes),
        observation_field("next_observation", architecture, takes_bytes),
        *(Field(name, (action_count(architecture),)) for name in ("action", "noise", "next_noise")),
        *map(Field, ("reward", "discount")),
        Field("weight"),  # 1, or 0 in lanes past the minibatch's last sample
    ]
    return Struct("Samples", members)


def _samples_at_once(layout: Layout, shape: KernelShape, mini_batch_size: int) -> int:
    """Large weights leave a CPU's cache between batches, so fewer batches are quicker."""
    divides_evenly = mini_batch_size % (2 * BATCH * shape.groups) == 0
    is_large = layout.size > CACHED_PARAMETERS and not layout.encoder
    return 2 * BATCH if divides_evenly and is_large and not shape.is_gpu else BATCH


class DeviceLearner(DeviceTargetLearner):
    def __init__(
        self, device: Device, architecture: Architecture, mini_batch_size: int, takes_bytes: bool
    ) -> None:
        actions, lanes = action_count(architecture), device.shape.lanes
        self._samples = samples_struct(architecture, takes_bytes)
        # Working memory for one block of samples. An offset is the noise times the deviation.
        sampled = [Field("action", (actions,)), Field("offset", (actions,)), Field("log_prob")]
        work = Struct("Work", [*sampled, Field("target")])
        layout, padded_actions = Layout(architecture, device.shape), round_up(actions, TILE_ROWS)
        defines = {
            "ACTIONS": actions,
            "PADDED_ACTIONS": padded_actions,
            "ACTION_ROW": layout.row_after_actors_features,
            "LOG_STD_RANGE": list(LOG_STD_RANGE),
        }
        batch = _samples_at_once(layout, device.shape, mini_batch_size)
        program = LossProgram(
            [self._samples, work, LOSS], defines, Statistics._fields, 2, takes_bytes, batch
        )
        model = DeviceModel(device, architecture, program, device.shape.blocks(mini_batch_size))
        super().__init__(model)
        activations = model.layout.activations(batch).nbytes() // 4
        self._scratch = (
            device.buffer("scratch", "f4", model.slices, 2, activations),
            device.buffer("scratch", work.dtype(lanes), model.slices, batch // lanes),
            device.buffer("scratch", "f4", model.slices, padded_actions, batch),
        )

    def learn(self, batches: Minibatches, settings: LearningSettings) -> None:
        model, weight = self.model, np.ones(batches.experience.reward.shape, np.float32)
        arrays = batches.experience._asdict() | batches._asdict() | {"weight": weight}
        samples = uploaded_samples(model.device, self._samples, arrays)
        if batches.normaliser:
            model.set_normaliser(batches.normaliser)
        count, blocks = samples.shape
        for index in range(count):
            model.compute_gradient(
                model.kernels["sac_loss"],
                range(index * blocks, (index + 1) * blocks),
                *(self._target, samples, *self._scratch, settings.target_entropy),
            )
            model.step(settings.optimiser)
            model.soft_update(self._target, settings.target_tau)
        model.device.queue.flush()

    def take_statistics(self) -> Statistics:
        return Statistics(*self.model.take_statistics())
