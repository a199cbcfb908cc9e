"""A linear layer's three products in CLBlast, through its C interface."""

import ctypes
from ctypes import byref, c_float, c_size_t, c_void_p
from ctypes.util import find_library

import numpy as np

from walker_tui.bench.figures import Work
from walker_tui.cl.device import Buffer, Device
from walker_tui.errors import DeviceError

ROW_MAJOR, AS_IS, TRANSPOSED = 101, 111, 112


def clblast_products(device: Device, rows: int, inputs: int, outputs: int) -> Work | None:
    """None if the library is not installed."""
    if (path := find_library("clblast")) is None:
        return None
    sgemm, queue = ctypes.CDLL(path).CLBlastSgemm, c_void_p(device.queue.int_ptr)
    shapes = [(rows, inputs), (outputs, inputs), (rows, outputs)]
    x, weight, y, x_gradient, weight_gradient = (
        device.buffer("bench", "f4", *s) for s in shapes + shapes[:2]
    )
    for factor in (x, weight):
        factor.write(np.ones(factor.shape, np.float32))

    def multiply(a: Buffer, a_way: int, b: Buffer, b_way: int, out: Buffer) -> None:
        def matrix(buffer: Buffer) -> tuple[c_void_p, c_size_t, c_size_t]:
            return c_void_p(buffer.memory.int_ptr), c_size_t(0), c_size_t(buffer.shape[1])

        sizes = map(c_size_t, (*out.shape, a.shape[a_way == AS_IS]))
        factors = (c_float(1), *matrix(a), *matrix(b), c_float(0), *matrix(out))
        if status := sgemm(ROW_MAJOR, a_way, b_way, *sizes, *factors, byref(queue), None):
            raise DeviceError(f"CLBlast failed with status {status}")

    def work() -> float:
        multiply(x, AS_IS, weight, TRANSPOSED, y)
        multiply(y, AS_IS, weight, AS_IS, x_gradient)
        multiply(y, TRANSPOSED, x, AS_IS, weight_gradient)
        device.queue.finish()
        return 6 * rows * inputs * outputs / 1e9

    work()
    if not (weight_gradient.read() == rows * inputs).all():
        raise DeviceError("CLBlast's product is wrong on this device")
    return work
