"""Tensors in the device's flat, padded buffer."""

import numpy as np
import pytest
from helpers import same_tensors

from walker_tui.cl.nn.layout import Layout
from walker_tui.cl.shape import KernelShape
from walker_tui.networks.description import Architecture, Layer, Network
from walker_tui.networks.policy_heads import CategoricalHead, GaussianHead
from walker_tui.networks.torsos import dense_torso, mlp

NOISY = Architecture(
    (
        Network(
            dense_torso("dense", 7, (5, 70), "relu"),
            (Layer("a", (9, 70), True), Layer("b", (3, 70))),
        ),
    ),
    CategoricalHead(),
)
TWO_NETWORKS = Architecture(
    (mlp("actor", 3, (65,), 5, "tanh"), mlp("critic", 3, (65,), 1, "tanh")), GaussianHead(5)
)


@pytest.mark.parametrize("architecture", [NOISY, TWO_NETWORKS], ids=["noisy", "two networks"])
@pytest.mark.parametrize(("lanes", "tile_vectors"), [(16, 4), (16, 1), (4, 4), (1, 4)])
def test_tensors_keep_apart_and_the_padding_is_zero(architecture, lanes, tile_vectors):
    layout = Layout(architecture, KernelShape(lanes, tile_vectors, group_size=1, groups=2))
    random = np.random.default_rng(0)
    tensors = {
        name: 1 + random.random(shape, np.float32) for name, shape in architecture.shapes().items()
    }
    flat = layout.pack(tensors)
    assert same_tensors(layout.unpack(flat), tensors)
    assert np.count_nonzero(flat) == architecture.parameter_count


def test_networks_that_the_kernels_cannot_take_are_refused():
    unlike = (mlp("actor", 3, (8,), 2, "tanh"), mlp("critic", 3, (9,), 1, "tanh"))
    with pytest.raises(ValueError, match="torsos of one shape"):
        Layout(Architecture(unlike, CategoricalHead()), KernelShape(16, 4, 1, 2))
