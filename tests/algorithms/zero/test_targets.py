"""What AlphaZero and MuZero learn from."""

import numpy as np
import pytest

from walker_tui.algorithms.zero.buffer import GameBuffer
from walker_tui.algorithms.zero.collector import value_targets
from walker_tui.algorithms.zero.data import Positions
from walker_tui.envs.rules import Symmetry


def test_a_result_passes_back_with_the_turns_until_a_random_move():
    values, reward = np.full((4, 1), 0.2), np.array([[0], [0], [0], [1.0]])
    signs, is_cut = np.array([[-1], [1], [-1], [0]]), np.zeros((4, 1), bool)
    assert value_targets(values, reward, signs, is_cut, 1).ravel().tolist() == [1, -1, -1, 1]
    is_cut[1] = True
    targets = value_targets(values, reward, signs, is_cut, 0.5).ravel()
    assert targets == pytest.approx([0, 0.2, -0.2, 0.6])


def numbered(first, following, surprise=0.0):
    numbers = np.arange(first, first + len(following))
    return Positions(
        observation=np.column_stack([numbers, 0 * numbers]),
        children=np.tile([0, -1], (len(numbers), 1)),
        policy=np.tile([1.0, 0], (len(numbers), 1)),
        value=numbers,
        action=0 * numbers,
        reward=numbers,
        sign=0 * numbers,
        following=np.array(following),
        surprise=np.broadcast_to(surprise, len(numbers)),
    )


def test_a_share_of_the_samples_unroll_through_surprising_moves():
    buffer = GameBuffer(100, 2, (), surprising_share=0.5)
    surprise = np.zeros(100)
    surprise[[20, 70]] = 1, 2
    buffer.add(numbered(0, range(99, -1, -1), surprise))
    first = buffer.draw(4000, np.asarray, np.random.default_rng(0)).value[:, 0]
    shares = np.bincount(first)[[18, 19, 20, 69, 70, 71]] / len(first)
    assert shares == pytest.approx(0.005 + np.array([0, 0.05, 0.05, 0.2, 0.2, 0]), abs=0.02)


def test_unrolling_stops_at_an_episodes_end_and_the_oldest_positions_leave():
    mirror = [Symmetry(np.arange(2), np.arange(2)), Symmetry(np.array([1, 0]), np.array([1, 0]))]
    buffer = GameBuffer(5, 2, mirror)
    buffer.add(numbered(1, [2, 1, 0]))
    buffer.add(numbered(4, [2, 1, 0]))
    samples = buffer.draw(200, np.asarray, np.random.default_rng(0))
    first, is_mirrored = samples.value[:, 0], samples.input[:, 0, 0] == 0
    assert set(first) == {2, 3, 4, 5, 6} and 50 < is_mirrored.sum() < 150
    assert (samples.action == is_mirrored[:, None]).all()
    assert (samples.children[..., 0] == is_mirrored[:, None]).all()
    assert (samples.children[..., 1] == -1).all()
    whole, cut = (np.flatnonzero(first == number)[0] for number in (4, 2))
    assert samples.value[whole].tolist() == [4, 5, 6]
    assert samples.input[whole].sum(axis=1).tolist() == [4, 5, 6]
    assert samples.reward[whole, 1:].tolist() == [4, 5]
    assert samples.weight[[whole, cut]].tolist() == [[1, 0.5, 0.5], [1, 0.5, 0]]
    assert samples.move_weight[cut].tolist() == [0, 0.5, 0.5]
    assert samples.move_weight[np.flatnonzero(first == 3)[0]].tolist() == [0, 0.5, 0]


def test_a_surprising_sample_starts_in_the_episode_of_its_move():
    buffer = GameBuffer(4, 3, (), surprising_share=1)
    buffer.add(numbered(0, [1, 0, 1, 0], [0, 0, 0, 1]))
    assert set(buffer.draw(100, np.asarray, np.random.default_rng(0)).value[:, 0]) == {2, 3}


def test_without_surprises_every_position_is_drawn():
    buffer = GameBuffer(4, 3, (), surprising_share=1)
    buffer.add(numbered(0, [3, 2, 1, 0], 0))
    assert set(buffer.draw(100, np.asarray, np.random.default_rng(0)).value[:, 0]) == {0, 1, 2, 3}
