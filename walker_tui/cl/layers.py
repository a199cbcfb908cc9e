"""Dense layers and activations of any size, forward and backward, on contiguous float32 arrays."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import isqrt
from threading import RLock
from typing import Any, NamedTuple

import pyopencl as cl

from walker_tui.arrays import Array
from walker_tui.cl.caches import ScratchPool, WeightCache
from walker_tui.cl.device import Device, device_errors
from walker_tui.cl.usage import LayerUsage
from walker_tui.networks.description import Activation

ACTIVATIONS = (None, "relu", "tanh")  # as `Activation` in activation.cl
SLACK_BYTES = 256  # a tile's width: see elementwise.cl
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
        self.weights = WeightCache(1e6 * limits.max_param_cache_mb)
        self.scratch = ScratchPool(device.queue, 1e6 * limits.max_buf_cache_mb)
        self.calls: Counter[str] = Counter()
        self._lock = RLock()
        self._transfers: list[cl.Event] = []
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
            self._kernels = device.build(["layers/elementwise.cl", file], defines)

    def forward(
        self, x: Array, weight: Array, bias: Array | None, activation: Activation | None, y: Array
    ) -> None:
        outputs, inputs = weight.shape
        with self._operation():
            _, transposed = self.weights.get(weight, self._upload_weight)
            offsets = None if bias is None else self.weights.get(bias, self._upload_weight)[0]
            sizes = (x.size // inputs, inputs, outputs)
            self._product(self._upload(x), (inputs, 1), transposed, sizes, y, offsets, activation)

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
            gradient = self._activation_gradient(activation, y, y_gradient)
            if x_gradient is not None:
                plain, _ = self.weights.get(weight, self._upload_weight)
                self._product(gradient, (outputs, 1), plain, (rows, outputs, inputs), x_gradient)
            if weight_gradient is not None:
                sizes = (outputs, rows, inputs)
                self._product(gradient, (1, outputs), self._upload(x), sizes, weight_gradient)
            if bias_gradient is not None:
                sums = self._scratch(bias_gradient)
                self._kernels["sum_rows"](self._groups, gradient, rows, outputs, sums)
                self._copy(bias_gradient, sums)

    def activate(self, activation: Activation, x: Array, y: Array) -> None:
        with self._operation():
            values, kind = self._upload(x), ACTIVATIONS.index(activation)
            self._kernels["activation_forward"](self._groups, values, x.size, kind)
            self._copy(y, values)

    def activation_backward(
        self, activation: Activation, y: Array, y_gradient: Array, x_gradient: Array
    ) -> None:
        with self._operation():
            self._copy(x_gradient, self._activation_gradient(activation, y, y_gradient))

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
            finally:
                self._queue.finish()
                self._transfers.clear()
                self.scratch.take_all_back()

    def _copy(self, target: Any, source: Any) -> None:
        # The event is kept because dropping it would wait for the copy.
        self._transfers.append(cl.enqueue_copy(self._queue, target, source, is_blocking=False))

    def _scratch(self, like: Array) -> cl.Buffer:
        return self.scratch.lend(like.nbytes + SLACK_BYTES)

    def _upload(self, array: Array) -> cl.Buffer:
        self._copy(buffer := self._scratch(array), array)
        return buffer

    def _upload_weight(self, weight: Array, spare: list[cl.Buffer]) -> list[cl.Buffer]:
        """A matrix is kept both ways round, so that every product reads along rows."""
        flags, nbytes = cl.mem_flags.READ_WRITE, weight.nbytes + SLACK_BYTES
        buffers = spare or [cl.Buffer(self._context, flags, nbytes) for _ in weight.shape]
        self._copy(buffers[0], weight)
        if weight.ndim == 2:
            self._kernels["transpose"](self._groups, buffers[0], *weight.shape, buffers[1])
        return buffers

    def _activation_gradient(
        self, activation: Activation | None, y: Array | None, y_gradient: Array
    ) -> cl.Buffer:
        gradient, kind = self._upload(y_gradient), ACTIVATIONS.index(activation)
        if y is not None:
            self._kernels["activation_backward"](
                self._groups, gradient, self._upload(y), y.size, kind
            )
        return gradient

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
        (rows, _, columns), out = sizes, self._scratch(into)
        tasks = -(-rows // self._task[0]) * -(-columns // self._task[1])
        arguments = (a, *a_steps, b, bias, out, *sizes, ACTIVATIONS.index(activation))
        self._kernels["product"](tasks, *arguments)
        self._copy(into, out)
