"""An architecture's parameters, gradient and optimiser on the device. It knows no loss."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from walker_tui.arrays import Tensors
from walker_tui.cl.device import Argument, Buffer, Device, Kernel
from walker_tui.cl.nn.layout import Layout
from walker_tui.cl.shape import BATCH, KernelShape
from walker_tui.networks.description import Architecture
from walker_tui.networks.normaliser import Normaliser
from walker_tui.networks.optimiser import (
    ADAM_BETAS,
    ADAM_EPSILON,
    MUON_EPSILON,
    MUON_POLYNOMIAL,
    MUON_ROUNDS,
    ModelState,
    OptimiserSettings,
)
from walker_tui.structs import Source, Struct

SUMS_PER_CORE = 65_536  # below this, waking another of a CPU's cores costs more than Adam does

SPAN = Struct.of_scalars("Span", first="i4", blocks="i4", accumulates="i4")
ADAM_STEP = Struct.of_scalars(
    "AdamStep",
    max_norm="f4",
    step_size="f4",
    square_scale="f4",
    head_floor="f4",
    muon_parameters="i4",
    gradient_decay="f4",
    decay_factor="f4",
)
SGD_STEP = Struct.of_scalars(
    "SgdStep", max_norm="f4", lr="f4", momentum="f4", head_floor="f4", gradient_decay="f4"
)
OPTIMISER_DEFINES = {
    "ADAM_MEAN_RATE": 1 - ADAM_BETAS[0],
    "ADAM_SQUARE_RATE": 1 - ADAM_BETAS[1],
    "ADAM_EPSILON": ADAM_EPSILON,
    "MUON_ROUNDS": MUON_ROUNDS,
    "MUON_EPSILON": MUON_EPSILON,
    **dict(zip(("MUON_A", "MUON_B", "MUON_C"), MUON_POLYNOMIAL, strict=True)),
}


class LossProgram(NamedTuple):
    """An algorithm's own kernels. slices.cl shows the form of the one that computes its loss."""

    sources: Sequence[Source]
    defines: Mapping[str, object]
    statistics: Sequence[str]  # that the loss sums; in capitals, each is its index in the kernel
    repeats: int = 1  # how often it takes each sample through the networks
    takes_bytes: bool = False  # its observations are raw pictures: see `set_normaliser`
    batch: int = BATCH  # the samples that it takes through the networks at once


def _slice_count(shape: KernelShape, blocks: int, batch: int) -> int:
    return min(shape.groups, -(-blocks * shape.lanes // batch))


def scratch_bytes(
    architecture: Architecture, shape: KernelShape, most_blocks: int, takes_bytes: bool = False
) -> int:
    """What the slices' gradients and working memory take, which is most of a model's.

    A longer batch than the usual one adds about a tenth.
    """
    layout = Layout(architecture, shape, takes_bytes)
    slices = _slice_count(shape, most_blocks, BATCH)
    return slices * (4 * layout.size + layout.workspace(BATCH).nbytes())


class DeviceModel:
    """It has no weights until `load`. Only the methods that return arrays wait for the device."""

    def __init__(
        self, device: Device, architecture: Architecture, loss: LossProgram, most_blocks: int
    ) -> None:
        """`most_blocks` is the size of the largest minibatch, in blocks of samples."""
        self.device, self.architecture, shape = device, architecture, device.shape
        self.layout = layout = Layout(architecture, shape, loss.takes_bytes)
        self._batch = batch = loss.batch
        self.slices = _slice_count(shape, most_blocks, batch)
        per_group = shape.group_size if shape.is_gpu else SUMS_PER_CORE // self.slices
        self.elementwise_groups = min(shape.groups, -(-layout.size // per_group))
        self._blocks_per_launch = shape.rows_per_launch(3 * layout.flops * loss.repeats)
        self._statistic_names = ("count", *loss.statistics)
        self.kernels = self._build(loss)

        def floats(purpose: str, *sizes: int) -> Buffer:
            return device.buffer(purpose, np.float32, *sizes)

        self.parameters = floats("weights", layout.learned_size)
        self.noise = floats("weights", layout.size) if layout.is_noisy else None
        self._means = floats("optimiser", layout.learned_size)
        self._squares = floats("optimiser", layout.learned_size)
        self.steps = 0
        self._normaliser: Normaliser | None = None
        self._gradient = floats("gradients", layout.learned_size)
        self._directions = floats("gradients", layout.hidden_weights)
        self._slice_gradients = floats("gradients", self.slices, layout.size)
        self._group_squares = floats("gradients", self.elementwise_groups)
        self._workspaces = floats("scratch", self.slices, layout.workspace(batch).nbytes() // 4)
        muon_floats = layout.muon_workspace().nbytes() // 4
        self._muon_workspaces = floats("scratch", len(architecture.hidden_layers), muon_floats)
        self._slice_statistics = floats("scratch", self.slices, len(self._statistic_names))
        self.statistics = floats("scratch", len(self._statistic_names))

    def _build(self, loss: LossProgram) -> dict[str, Kernel]:
        layout, batch = self.layout, loss.batch
        sources: list[Source] = [
            *layout.forward_sources(batch),
            *layout.backward_sources(batch),
            *(layout.workspace(batch), SPAN, "nn/slices.cl"),
            *(ADAM_STEP, "optim/adam.cl", SGD_STEP, "optim/sgd.cl"),
            *(layout.muon_workspace(), "optim/muon.cl"),
            *(["nn/noise.cl"] if layout.is_noisy else []),
            *loss.sources,
        ]
        statistics = {name.upper(): index for index, name in enumerate(self._statistic_names)}
        statistics["STATISTICS"] = len(statistics)
        defines = {**layout.defines(batch), **OPTIMISER_DEFINES, **statistics, **loss.defines}
        return self.device.build(sources, defines)

    def share_cores(self) -> None:
        """Leaves half of a CPU to other processes. A slice that waits for another would spin."""
        if self.device.is_cpu:
            self.slices = max(1, min(self.slices, self.device.cores // 2))

    def weights(self) -> Tensors:
        return self.layout.unpack(self.parameters.read())

    def set_weights(self, weights: Tensors) -> None:
        self.parameters.write(self.layout.pack(weights))

    def state(self) -> ModelState:
        means, squares = (self.layout.unpack(each.read()) for each in (self._means, self._squares))
        return ModelState(self.weights(), means, squares, self.steps)

    def load(self, state: ModelState) -> None:
        self.set_weights(state.weights)
        self._means.write(self.layout.pack(state.adam_means))
        self._squares.write(self.layout.pack(state.adam_squares))
        self.steps = state.adam_steps

    def set_normaliser(self, normaliser: Normaliser) -> None:
        """For a loss that takes bytes."""
        assert self.layout.encoder
        if normaliser is self._normaliser:
            return
        self._normaliser = normaliser
        scaling = self.layout.encoder.scaling(normaliser)
        uploaded = self.device.buffer("scratch", np.float32, len(scaling))
        uploaded.write(scaling)
        self.kernels["set_scaling"](self.slices, uploaded, self._workspaces)

    def compute_gradient(
        self, loss: Kernel, blocks: range, *arguments: Argument, weights: Buffer | None = None
    ) -> None:
        """The mean over a minibatch. `arguments` are the loss kernel's own.

        The loss uses `weights` if they are given: `parameters` with noise added.
        """
        slices = min(self.slices, _slice_count(self.device.shape, len(blocks), self._batch))
        for first in blocks[:: self._blocks_per_launch]:
            count = min(blocks.stop - first, self._blocks_per_launch)
            loss(
                slices,
                weights or self.parameters,
                self._workspaces,
                self._slice_gradients,
                self._slice_statistics,
                SPAN.value(first=first, blocks=count, accumulates=first > blocks.start),
                *arguments,
            )
        self.kernels["average_gradients"](
            self.elementwise_groups,
            self._slice_gradients,
            self._slice_statistics,
            slices,
            self.noise,
            self._gradient,
            self._group_squares,
            self.statistics,
        )

    def last_gradients(self) -> Tensors:
        """Before clipping."""
        return self.layout.unpack(self._gradient.read())

    def take_statistics(self) -> list[float]:
        """The loss's, as means over the samples since the last call."""
        count, *sums = self.statistics.read().tolist()
        self.statistics.clear()
        return [total / count for total in sums]

    def step(self, settings: OptimiserSettings) -> None:
        self.steps += 1
        if settings.sgd_momentum is None:
            self._adam_step(settings)
        else:
            self._sgd_step(settings, settings.sgd_momentum)

    def _sgd_step(self, settings: OptimiserSettings, momentum: float) -> None:
        sgd = SGD_STEP.value(
            max_norm=settings.max_grad_norm,
            lr=settings.lr,
            momentum=momentum,
            head_floor=settings.head_floor,
            gradient_decay=settings.gradient_decay,
        )
        buffers = self._gradient, self._group_squares, self.parameters, self._means
        self.kernels["sgd_step"](self.elementwise_groups, *buffers, sgd)

    def _adam_step(self, settings: OptimiserSettings) -> None:
        mean_bias, square_bias = (1 - beta**self.steps for beta in ADAM_BETAS)
        adam = ADAM_STEP.value(
            max_norm=settings.max_grad_norm,
            step_size=settings.lr / mean_bias,
            square_scale=1 / square_bias,
            head_floor=settings.head_floor,
            muon_parameters=self.layout.hidden_weights if settings.muon_gain else 0,
            gradient_decay=settings.gradient_decay,
            decay_factor=settings.decay_factor,
        )
        self.kernels["adam_step"](
            self.elementwise_groups,
            self._gradient,
            self._group_squares,
            self.parameters,
            self._means,
            self._squares,
            self._directions,
            adam,
        )
        if settings.muon_gain:
            self.kernels["muon_step"](
                len(self.architecture.hidden_layers),
                self._directions,
                self._muon_workspaces,
                self.parameters,
                settings.lr * settings.muon_gain,
            )

    def soft_update(self, target: Buffer, tau: float) -> None:
        """Moves `target`, a buffer like `parameters`, a share `tau` of the way to them."""
        self.kernels["soft_update"](self.elementwise_groups, target, self.parameters, tau)
