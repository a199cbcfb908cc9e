"""Rainbow's whole update in kernels. The host uploads minibatches and reads their errors."""

from pathlib import Path

import numpy as np

from walker_tui.algorithms.rainbow.data import LearningSettings, Minibatches, Statistics
from walker_tui.algorithms.rainbow.network import q_head_of
from walker_tui.arrays import Array
from walker_tui.cl.device import Buffer, Device
from walker_tui.cl.lanes import from_lanes, uploaded_samples
from walker_tui.cl.nn.layout import observation_field
from walker_tui.cl.nn.model import DeviceModel, LossProgram
from walker_tui.cl.nn.noise import DeviceNoise
from walker_tui.cl.nn.target import DeviceTargetLearner
from walker_tui.cl.shape import BATCH
from walker_tui.networks.description import Architecture
from walker_tui.structs import Field, Struct

KERNELS = Path(__file__).with_name("kernels")


def samples_struct(architecture: Architecture, takes_bytes: bool = False) -> Struct:
    """One block of samples, with `Experience`'s fields."""
    members = [
        observation_field("observation", architecture, takes_bytes),
        observation_field("next_observation", architecture, takes_bytes),
        Field("next_legal", (q_head_of(architecture).actions,), "i4"),
        Field("action", dtype="i4"),
        *map(Field, ("reward", "discount", "importance")),
        Field("weight"),  # 1, or 0 in lanes past the minibatch's last sample
    ]
    return Struct("Samples", members)


class DeviceLearner(DeviceTargetLearner):
    def __init__(
        self,
        device: Device,
        architecture: Architecture,
        is_double: bool,
        mini_batch_size: int,
        takes_bytes: bool = False,
    ) -> None:
        head, lanes = q_head_of(architecture), device.shape.lanes
        samples = samples_struct(architecture, takes_bytes)
        # Working memory for one block of samples.
        targets = Struct("Targets", [Field("best", dtype="i4"), Field("atom", (head.atoms,))])
        defines = {
            "ACTIONS": head.actions,
            "ATOMS": head.atoms,
            "SUPPORT_VALUES": head.support.tolist(),
            "IS_DUELLING": int(head.is_duelling),
            "IS_DOUBLE": int(is_double),
        }
        values = "distributional.cl" if head.atoms > 1 else "scalar.cl"
        files = (KERNELS / name for name in ("duelling.cl", values, "loss.cl"))
        program = LossProgram(
            [samples, targets, *files], defines, Statistics._fields, takes_bytes=takes_bytes
        )
        model = DeviceModel(device, architecture, program, device.shape.blocks(mini_batch_size))
        self._device, self._samples = device, samples
        self._targets = device.buffer("scratch", targets.dtype(lanes), model.slices, BATCH // lanes)
        super().__init__(model)
        self._unread_errors: list[tuple[Buffer, int]] = []  # with the size of their minibatches
        self._noise = DeviceNoise(model) if model.layout.is_noisy else None
        # The two networks' weights as a forward pass uses them.
        self._online_in_use, self._target_in_use = model.parameters, self._target
        if self._noise:
            self._online_in_use = device.buffer("weights", "f4", model.layout.size)
            self._target_in_use = device.buffer("weights", "f4", model.layout.size)

    def learn(self, batches: Minibatches, settings: LearningSettings) -> None:
        model, weight = self.model, np.ones_like(batches.importance)
        arrays = batches.experience._asdict() | batches._asdict() | {"weight": weight}
        samples = uploaded_samples(self._device, self._samples, arrays)
        count, blocks = samples.shape
        errors = self._device.buffer("scratch", "f4", count, blocks, self._device.shape.lanes)
        if batches.normaliser:
            model.set_normaliser(batches.normaliser)
        if self._noise:
            self._noise.upload(batches.noise.reshape(2 * count, -1))
        # From here on, the host only queues work.
        for index in range(count):
            if self._noise:
                self._noise.add(2 * index + 1, self._target, self._target_in_use)
                self._noise.add(2 * index, model.parameters, self._online_in_use)
            model.compute_gradient(
                model.kernels["rainbow_loss"],
                range(index * blocks, (index + 1) * blocks),
                *(self._target_in_use, samples, self._targets, errors),
                weights=self._online_in_use,
            )
            model.step(settings.optimiser)
            if model.steps % settings.target_interval == 0:
                model.soft_update(self._target, settings.target_tau)
        self._unread_errors.append((errors, batches.importance.shape[1]))
        self._device.queue.flush()

    def take_results(self) -> tuple[Array, Statistics]:
        errors = [from_lanes(each.read(), size, axis=1) for each, size in self._unread_errors]
        self._unread_errors = []
        return np.concatenate(errors), Statistics(*self.model.take_statistics())
