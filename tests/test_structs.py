"""The C that a `Struct` declares, against its NumPy type, on a device."""

from pathlib import Path

import numpy as np
import pytest
from helpers import opened

from walker_tui.cl.device import device_errors
from walker_tui.errors import DeviceError
from walker_tui.structs import Field, Struct

INNER = Struct("Inner", [Field("flags", (2,), "u4"), Field("height")])
OUTER = Struct(
    "Outer",
    [
        Field("count", dtype="i4"),
        Field("nothing", (0,)),
        Field("grid", (2, 3)),
        INNER,
        Field("table", (5,), by_lane=True),
        Field("points", (3, 2), element="Vec"),
        Field("on_host", member="on_device"),
    ],
)
STEP = Struct.of_scalars("Step", rate="f4", offset="i4", pattern="u4")
FILL = """
KERNEL void fill(__global Outer *blocks, Step step) {
    __global Outer *outer = &blocks[get_global_id(0)];
    outer->count += step.offset;
    outer->grid[1][0] = step.rate * outer->grid[0][2];
    outer->inner.flags[1] = step.pattern;
    outer->inner.height = outer->points[2].y;
    outer->on_device = outer->points[1].x;
    for (int lane = 0; lane < LANES; lane++) outer->table[lane][3] = lane;
}
"""


def build(device, *structs, source):
    Path("test.cl").write_text(source)
    return device.build([*structs, Path("test.cl")], {})


@pytest.mark.parametrize("lanes", [16, 4, 1])
def test_a_kernel_finds_each_member_where_numpy_put_it(device_index, lanes):
    device, given = opened(device_index, lanes), np.zeros(3, OUTER.dtype(lanes))
    assert given.itemsize == OUTER.nbytes(lanes)
    for name in given.dtype.names:
        given[name] = np.random.default_rng(len(name)).integers(1000, size=given[name].shape)
    buffer = device.buffer("scratch", given.dtype, 3)
    buffer.write(given)
    step = STEP.value(pattern=2**32 - 1, rate=0.5, offset=-2000)
    build(device, INNER, OUTER, STEP, source=FILL)["fill"](3, buffer, step)

    expected = given.copy()
    expected["count"] -= 2000
    expected["grid"][:, 1, 0] = 0.5 * given["grid"][:, 0, 2]
    expected["flags"][:, 1] = 2**32 - 1
    expected["height"], expected["on_host"] = given["points"][:, 2, 1], given["points"][:, 1, 0]
    expected["table"][:, :, 3] = np.arange(lanes)
    for name in given.dtype.names:
        assert np.array_equal(buffer.read()[name], expected[name]), name


def test_a_struct_of_another_size_on_the_device_fails_to_compile(device):
    wrong = Struct("Wrong", [Field("point", (3,), element="Vec")])  # a Vec has two numbers
    with pytest.raises(DeviceError, match="Wrong_differs_from_the_host"), device_errors():
        build(device, wrong, source="")


def test_a_value_needs_every_member():
    with pytest.raises(KeyError, match="pattern"):
        STEP.value(rate=0.5, offset=1)
