import numpy as np

from walker_tui.cl.lanes import read_field, uploaded_samples
from walker_tui.structs import Field, Struct

SAMPLES = Struct("Samples", [Field("picture", (16,), "u1", by_lane=True), Field("action", (2,))])


def test_uploaded_samples_are_padded_with_zeros_whatever_the_memory_held(any_device):
    device, random = any_device, np.random.default_rng(0)
    count = device.shape.lanes + 3
    blocks = device.shape.blocks(count)
    used = device.buffer("rollout", np.uint8, 2 * blocks * SAMPLES.nbytes(device.shape.lanes))
    used.write(np.full(used.shape, 255, np.uint8))
    del used  # to the pool, which hands it out next

    arrays = {
        "picture": random.integers(1, 255, (2, count, 9), np.uint8),
        "action": random.random((2, count, 2), np.float32),
    }
    uploaded = uploaded_samples(device, SAMPLES, arrays).read()
    for name, array in arrays.items():
        padded = read_field(uploaded, name, blocks * device.shape.lanes)
        assert np.array_equal(padded[:, :count, : array.shape[-1]], array)
        assert np.count_nonzero(padded) == array.size
