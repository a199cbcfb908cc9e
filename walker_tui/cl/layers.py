"""Dense layers and activations of any size, forward and backward, on contiguous float32 arrays."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import isqrt
from threading import RLock
from typing import Any, NamedTuple

import pyopencl as cl

from walker_tui.arrays import Array
from walker_tui.cl.caches import ScratchPool, WeightCache
from walker_tui.cl.device import Device, Kernel, device_errors
from walker_tui.cl.usage import LayerUsage
from walker_tui.networks.description import Activation
from walker_tui.structs import Source

ACTIVATIONS = (None, "relu", "tanh")  # as `Activation` in activation.cl
COMMON_FILES = ["layers/edges.cl", "layers/elementwise.cl", "layers/panels.cl"]
CPU_TASK_ROWS = 66
GPU_ITEM_TILE = 4  # as `ITEM_TILE` in work_group.cl


class LayerLimits(NamedTuple):
    """The least work that goes to the device, and the caches' sizes."""

    min_elements: int
    max_param_cache_mb: float
    max_buf_cache_mb: float


class LayerKernels:
    """Each method fills arrays that it is given. Any thread may call it."""

    def __init__(self, device: Device, limits: LayerLimits) -> None:
        self._queue, self._context, self.limits = device.queue, device.context, limits
        self.device = device
        self.weights = WeightCache(1e6 * limits.max_param_cache_mb)
        self.scratch = ScratchPool(device.queue, 1e6 * limits.max_buf_cache_mb)
        self.calls: Counter[str] = Counter()
        self._lock = RLock()
        self._transfers: list[cl.Event] = []
        self._results: list[tuple[Array, cl.Buffer]] = []
        shape = device.shape
        if shape.is_gpu:
            side = GPU_ITEM_TILE * isqrt(shape.group_size)
            file, self._task = "layers/product_gpu.cl", (side, side)
        else:
            file, self._task = (
                "layers/product_cpu.cl",
                (CPU_TASK_ROWS, shape.lanes * shape.tile_vectors),
            )
        self._groups = shape.groups
        with device_errors():
            defines: dict[str, object] = {"TASK_ROWS": self._task[0], "TASK_COLUMNS": self._task[1]}
            self._kernels = device.build([*COMMON_FILES, file], defines)

    def forward(
        self, x: Array, weight: Array, bias: Array | None, activation: Activation | None, y: Array
    ) -> None:
        outputs, inputs = weight.shape
        with self._operation():
            _, transposed = self.weights.get(weight, self._upload_weight)
            offsets = None if bias is None else self.weights.get(bias, self._upload_bias)[0]
            sizes = (x.size // inputs, inputs, outputs)
            self._product(self._input(x), (inputs, 1), transposed, sizes, y, offsets, activation)

    def backward(
        self,
        x: Array,
        weight: Array,
        activation: Activation | None,
        y: Array | None,
        y_gradient: Array,
        x_gradient: Array | None,
        weight_gradient: Array | None,
        bias_gradient: Array | None,
    ) -> None:
        """Fills those of the last three that are not None."""
        outputs, inputs = weight.shape
        rows = x.size // inputs
        with self._operation():
            if y is None:
                gradient = self._input(y_gradient)
            else:
                gradient = self.scratch.lend(y.nbytes)
                self._activation_gradient(activation, y, y_gradient, gradient)
            if x_gradient is not None:
                plain, _ = self.weights.get(weight, self._upload_weight)
                self._product(gradient, (outputs, 1), plain, (rows, outputs, inputs), x_gradient)
            if weight_gradient is not None:
                panels = self.scratch.lend(self._panel_bytes(rows, inputs))
                self._kernels["pack"](self._groups, self._input(x), rows, inputs, panels)
                sizes = (outputs, rows, inputs)
                self._product(gradient, (1, outputs), panels, sizes, weight_gradient)
            if bias_gradient is not None:
                sums = self._output(bias_gradient)
                self._kernels["sum_rows"](self._groups, gradient, rows, outputs, sums)

    def activate(self, activation: Activation, x: Array, y: Array) -> None:
        with self._operation():
            arguments = (self._input(x), x.size, ACTIVATIONS.index(activation), self._output(y))
            self._kernels["activation_forward"](self._groups, *arguments)

    def activation_backward(
        self, activation: Activation, y: Array, y_gradient: Array, x_gradient: Array
    ) -> None:
        with self._operation():
            self._activation_gradient(activation, y, y_gradient, self._output(x_gradient))

    def build(self, sources: Sequence[Source], defines: Mapping[str, object]) -> dict[str, Kernel]:
        """A program of some other layer's, for `run`."""
        with self._lock, device_errors():
            return self.device.build(sources, defines)

    def run(
        self, kernel: Kernel, inputs: Sequence[Array], outputs: Sequence[Array | None], count: int
    ) -> None:
        """The kernel takes these in turn, and has work-groups enough to fill the device."""
        with self._operation():
            results = [None if each is None else self._output(each) for each in outputs]
            kernel(self._groups, *map(self._input, inputs), *results, count)

    def usage(self) -> LayerUsage:
        caches = replace(self.weights.usage), replace(self.scratch.usage)
        return LayerUsage(*caches, self.calls["opencl"], self.calls["torch"])

    def drop_caches(self) -> None:
        with self._lock:
            self.weights.drop()
            self.scratch.drop()

    @contextmanager
    def _operation(self) -> Iterator[None]:
        """Everything inside is queued, and waited for once."""
        with self._lock, device_errors():
            try:
                yield
                for array, buffer in self._results:
                    self._copy(array, buffer)
            finally:
                self._queue.finish()
                self._transfers.clear()
                self._results.clear()
                self.scratch.take_all_back()

    def _copy(self, target: Any, source: Any) -> None:
        # The event is kept because dropping it would wait for the copy.
        self._transfers.append(cl.enqueue_copy(self._queue, target, source, is_blocking=False))

    def _input(self, array: Array) -> cl.Buffer:
        self._copy(buffer := self.scratch.lend(array.nbytes), array)
        return buffer

    def _output(self, array: Array) -> cl.Buffer:
        """It is copied into `array` as the operation ends."""
        self._results.append((array, buffer := self.scratch.lend(array.nbytes)))
        return buffer

    def _panel_bytes(self, depth: int, columns: int) -> int:
        return 4 * depth * (columns + -columns % self._task[1])

    def _new_buffer(self, nbytes: int) -> cl.Buffer:
        return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, nbytes)

    def _upload_bias(self, bias: Array, spare: list[cl.Buffer]) -> list[cl.Buffer]:
        buffers = spare or [self._new_buffer(bias.nbytes)]
        self._copy(buffers[0], bias)
        return buffers

    def _upload_weight(self, weight: Array, spare: list[cl.Buffer]) -> list[cl.Buffer]:
        """In panels both ways round: for the backward pass, and transposed for the forward one."""
        shapes, source = (weight.shape, weight.shape[::-1]), self._input(weight)
        buffers = spare or [self._new_buffer(self._panel_bytes(*shape)) for shape in shapes]
        for kernel, shape, panels in zip(("pack", "pack_transposed"), shapes, buffers, strict=True):
            self._kernels[kernel](self._groups, source, *shape, panels)
        return buffers

    def _activation_gradient(
        self, activation: Activation | None, y: Array, y_gradient: Array, into: cl.Buffer
    ) -> None:
        given = (self._input(y), self._input(y_gradient), y.size, ACTIVATIONS.index(activation))
        self._kernels["activation_backward"](self._groups, *given, into)

    def _product(
        self,
        a: cl.Buffer,
        a_steps: tuple[int, int],
        b: cl.Buffer,
        sizes: tuple[int, int, int],
        into: Array,
        bias: cl.Buffer | None = None,
        activation: Activation | None = None,
    ) -> None:
        """`sizes` are the rows, the depth and the columns."""
        (rows, _, columns), out = sizes, self._output(into)
        tasks = -(-rows // self._task[0]) * -(-columns // self._task[1])
        arguments = (a, *a_steps, b, bias, out, *sizes, ACTIVATIONS.index(activation))
        self._kernels["product"](tasks, *arguments)
