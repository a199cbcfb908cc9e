"""Dense layers and activations of any size, forward and backward, on contiguous float32 arrays."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import isqrt
from threading import RLock
from typing import Any

import pyopencl as cl

from walker_tui.cl.caches import ScratchPool, WeightCache
from walker_tui.cl.device import Device, device_errors
from walker_tui.model.layers import LayerLimits, Slopes
from walker_tui.model.network import Activation, Array
from walker_tui.model.usage import LayerUsage

ACTIVATIONS = (None, "relu", "tanh")  # as `Activation` in activation.cl
SLACK_BYTES = 256  # a tile's width: see elementwise.cl
CPU_TASK_ROWS = 66
GPU_REACH = 4  # as `REACH` in crew.cl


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
            side = GPU_REACH * isqrt(shape.crew)
            file, self._task = "layers/product_gpu.cl", (side, side)
        else:
            file, self._task = (
                "layers/product_cpu.cl",
                (CPU_TASK_ROWS, shape.lanes * shape.tile_vectors),
            )
        self._crews = shape.crews
        with device_errors():
            defines: dict[str, object] = {"TASK_ROWS": self._task[0], "TASK_COLUMNS": self._task[1]}
            self._kernels = device.build(["layers/elementwise.cl", file], defines)

    def forward(
        self, x: Array, weight: Array, bias: Array | None, activation: Activation | None, y: Array
    ) -> None:
        outputs, inputs = weight.shape
        with self._operation():
            _, flipped = self.weights.get(weight, self._upload_weight)
            offsets = None if bias is None else self.weights.get(bias, self._upload_weight)[0]
            sizes = (x.size // inputs, inputs, outputs)
            self._product(self._upload(x), (inputs, 1), flipped, sizes, y, offsets, activation)

    def backward(
        self,
        x: Array,
        weight: Array,
        activation: Activation | None,
        y: Array | None,
        y_slope: Array,
        wanted: Slopes,
    ) -> None:
        outputs, inputs = weight.shape
        rows = x.size // inputs
        with self._operation():
            slope = self._slope_before(activation, y, y_slope)
            if wanted.inputs is not None:
                plain, _ = self.weights.get(weight, self._upload_weight)
                self._product(slope, (outputs, 1), plain, (rows, outputs, inputs), wanted.inputs)
            if wanted.weight is not None:
                sizes = (outputs, rows, inputs)
                self._product(slope, (1, outputs), self._upload(x), sizes, wanted.weight)
            if wanted.bias is not None:
                sums = self._scratch(wanted.bias)
                self._kernels["sum_rows"](self._crews, slope, rows, outputs, sums)
                self._copy(wanted.bias, sums)

    def activate(self, activation: Activation, x: Array, y: Array) -> None:
        with self._operation():
            values, kind = self._upload(x), ACTIVATIONS.index(activation)
            self._kernels["apply_activation"](self._crews, values, x.size, kind)
            self._copy(y, values)

    def deactivate(self, activation: Activation, y: Array, y_slope: Array, x_slope: Array) -> None:
        with self._operation():
            self._copy(x_slope, self._slope_before(activation, y, y_slope))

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
            self._kernels["transpose"](self._crews, buffers[0], *weight.shape, buffers[1])
        return buffers

    def _slope_before(
        self, activation: Activation | None, y: Array | None, y_slope: Array
    ) -> cl.Buffer:
        slope, kind = self._upload(y_slope), ACTIVATIONS.index(activation)
        if y is not None:
            self._kernels["undo_activation"](self._crews, slope, self._upload(y), y.size, kind)
        return slope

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
