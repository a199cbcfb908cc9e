"""Which observations get convolutions, and the stacks that a config can ask for."""

import pytest
from ppo_helpers import config_for

from walker_tui.checks.learner import picture_facts
from walker_tui.envs.actions import Choices
from walker_tui.errors import InputError
from walker_tui.networks.torsos import torso_for


def torso(shape, **settings):
    return torso_for("actor", picture_facts(shape, Choices(2)), config_for(**settings))


@pytest.mark.parametrize(
    ("shape", "planes"),
    [
        ((96, 96, 3), (3, 96, 96)),
        ((4, 84, 84), (4, 84, 84)),
        ((10, 12), (1, 10, 12)),
        ((4, 96, 64, 3), (12, 96, 64)),
        ((4, 3, 64, 96), (12, 64, 96)),
        ((4, 24), None),
        ((6, 7, 2), None),
        ((100,), None),
    ],
)
def test_pictures_and_stacks_of_frames_get_them_unasked(shape, planes):
    image = torso(shape).image
    assert (image and image.planes) == planes
    assert not torso(shape, torso="dense").convolutions


def test_a_small_board_gets_them_if_asked():
    assert torso((6, 7, 2), torso="conv").maps[-1].planes == (16, 6, 7)


def test_a_stack_has_the_layers_that_it_names_and_sees_every_edge():
    built = torso((2, 20, 21), convolutions="8x4/4, residual, 5x3/2 padded")
    shapes = [(8, 2, 4, 5), (8, 8, 3, 3), (8, 8, 3, 3), (5, 8, 3, 3)]
    assert [layer.shape for layer in built.convolutions] == shapes
    assert [layer.ends_block for layer in built.convolutions] == [False, False, True, False]
    assert built.dense[0].fan_in == 5 * 3 * 3


@pytest.mark.parametrize(
    ("shape", "settings", "words"),
    [
        ((100,), {"torso": "conv"}, "one array with rows and columns"),
        ((9, 9), {"convolutions": "4x4/4, 4x3"}, "4x3 does not fit the 2×2 picture"),
        ((9, 9), {"convolutions": "4x0"}, "FILTERSxSIZE/STRIDE"),
        ((9, 9), {"convolutions": "residual"}, "begin with a plain convolution"),
        ((9, 9), {"torso": "cnn"}, "auto, dense, conv or module:Class"),
    ],
)
def test_one_that_cannot_be_built_is_refused(shape, settings, words):
    with pytest.raises(InputError, match=words):
        torso(shape, **settings)
