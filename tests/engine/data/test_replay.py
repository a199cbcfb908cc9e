"""The replay buffer, its priorities and n-step returns."""

import numpy as np
import pytest

from walker_tui.arrays import group
from walker_tui.engine.data.frames import Frames
from walker_tui.engine.data.replay import (
    Experience,
    ReplayBuffer,
    importance_weights,
    n_step_returns,
)
from walker_tui.envs.actions import Choices
from walker_tui.networks.description import Image


def test_n_step_returns_stop_at_both_kinds_of_end():
    reward = np.array([[1.0, 2, 4, 8, 16]] * 2).T
    ended = np.array([[0, 1, 0, 0, 0]] * 2, bool).T
    returns = n_step_returns(reward, ended, ended & [True, False], gamma=0.5, n=3)
    assert returns.reward.T.tolist() == [[2, 2, 12, 16, 16]] * 2
    assert returns.last_step.T.tolist() == [[1, 1, 4, 4, 4]] * 2
    terminated, timed_out = returns.discount.T.tolist()
    assert (terminated, timed_out) == (
        [0, 0, 1 / 8, 1 / 4, 1 / 2],
        [1 / 4, 1 / 2, 1 / 8, 1 / 4, 1 / 2],
    )


def numbered(first, count):
    numbers = np.arange(first, first + count)
    seen = np.float32(numbers[:, None])
    return Experience(seen, 0 * numbers, *np.float32([numbers, 0 * numbers]), seen, seen > [-1, -1])


@pytest.mark.parametrize("held", [3, 5, 7])
@pytest.mark.parametrize("is_rolled_back", [False, True])
def test_a_state_stays_as_it_was_taken(held, is_rolled_back):
    buffer, other = (ReplayBuffer(5, 1, Choices(2), np.float32) for _ in "ab")
    buffer.add(numbered(0, held))
    state = buffer.state()
    copied = {name: array.copy() for name, array in state.items()}
    if is_rolled_back:
        other.add(numbered(50, 1))
        buffer.load(other.state())
    for first in range(100, 110):
        buffer.add(numbered(first, 1))
        buffer.set_priorities(np.array([0]), np.array([first]))
    np.testing.assert_equal(state, copied)
    assert sorted(buffer[np.arange(5)].reward) == list(range(105, 110))


def test_priorities_and_their_weights_have_their_known_values():
    buffer = ReplayBuffer(5, 1, Choices(2), np.float32)
    buffer.add(numbered(0, 3))
    buffer.set_priorities(np.arange(3), np.array([1, 4, 9]))
    buffer.add(numbered(3, 1))  # at the highest so far
    places, probabilities = buffer.draw((1, 900), 0.5, np.random.default_rng(0))
    assert np.bincount(places[0]).tolist() == [100, 200, 300, 300]
    assert probabilities[0, [0, 100, 899]] == pytest.approx([1 / 9, 2 / 9, 3 / 9])
    assert importance_weights(probabilities, 1)[0, [0, 100, 899]] == pytest.approx(
        [1, 1 / 2, 1 / 3]
    )
    assert importance_weights(probabilities, 0.5)[0, 899] == pytest.approx(3**-0.5)
    assert np.bincount(buffer.draw((1, 8), 0, np.random.default_rng(0))[0][0]).tolist() == [2] * 4


@pytest.mark.parametrize(("capacity", "kept"), [(3, [5, 6, 7]), (5, range(3, 8)), (9, range(2, 8))])
def test_a_buffer_of_any_size_takes_up_the_newest_samples(capacity, kept):
    full, other = (ReplayBuffer(size, 1, Choices(2), np.float32) for size in (5, capacity))
    full.add(numbered(0, 7))
    other.load(full.state())
    other.add(numbered(7, 1))
    assert sorted(other.state()["reward"]) == list(kept)


def stacks(frames, first, count):
    """Each sample has three frames, and its next observation is two steps on."""
    now, later = (
        np.array([frames[n + ahead : n + ahead + 3].ravel() for n in range(first, first + count)])
        for ahead in (0, 2)
    )
    numbers = np.arange(first, first + count)
    return Experience(now, numbers, numbers, numbers, later, np.ones((count, 2), bool))


def chunks_of(state):
    return group("frames.chunks", state)


def test_each_frame_is_held_once_until_no_sample_needs_it_and_survives_a_save(monkeypatch):
    monkeypatch.setattr("walker_tui.engine.data.frames.CHUNK_BYTES", 2500)
    frames = np.random.default_rng(0).integers(
        256, size=(104, 20, 50), dtype=np.uint8
    )  # no pattern
    buffer, loaded = (
        ReplayBuffer(30, 3000, Choices(2), np.uint8, Frames(Image(3, 20, 50, 1))) for _ in "ab"
    )
    for first in range(0, 90, 10):
        buffer.add(stacks(frames, first, 10))
    one, other = chunks_of(buffer.state()), chunks_of(buffer.state())
    assert 34_000 <= sum(chunk.nbytes for chunk in one.values()) < 37_000
    assert all(np.shares_memory(one[number], other[number]) for number in one)

    loaded.load(buffer.state())
    loaded.add(stacks(frames, 90, 10))
    held = loaded[np.arange(30)]
    order, expected = held.action.argsort(), stacks(frames, 70, 30)
    assert all((got[order] == wanted).all() for got, wanted in zip(held, expected, strict=True))
