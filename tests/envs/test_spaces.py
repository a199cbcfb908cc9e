"""Flat observations, and actions within their bounds."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from toy_envs import NESTED

from walker_tui.envs.actions import ActionBounds
from walker_tui.envs.observations import ObservationLayout
from walker_tui.host.spaces import layout_of


@pytest.mark.parametrize("space", [NESTED, *NESTED.values(), spaces.Box(0, 1, ())], ids=str)
def test_observations_flatten_as_gymnasium_does_singly_and_in_batches(space):
    saved = layout_of(space).tensors()
    layout, samples = ObservationLayout.from_tensors(saved, 0), [space.sample() for _ in range(6)]
    expected = np.array([spaces.flatten(space, sample) for sample in samples])
    vector = gymnasium.vector.utils
    batch = vector.concatenate(space, samples, vector.create_empty_array(space, 6))
    assert np.array_equal(layout.flatten(batch), expected)
    assert np.array_equal(layout.flatten(samples[0]), expected[0])


def test_actions_span_their_bounds_where_there_are_any():
    bounds = ActionBounds(np.float32([2, 0, -np.inf, 5]), np.float32([6, np.inf, np.inf, np.inf]))
    assert bounds.to_env(np.float32([[0.5] * 4, [-3] * 4])).tolist() == [
        [5, 0.5, 0.5, 5.5],
        [2, 0, -3, 5],
    ]
