import numpy as np
import pytest

from walker_tui.algorithms.nfsp.data import NO_MOVE, Moves, Packing
from walker_tui.algorithms.nfsp.memories import Replay, Reservoir


def moves_of(numbers, signs, rewards, best=None):
    """In one env. A position is its move's number, and so by default is the best move there."""
    numbers, signs, rewards = (np.array(each)[:, None] for each in (numbers, signs, rewards))
    labels = np.int32(numbers if best is None else np.broadcast_to(best, numbers.T.shape).T)
    return Moves(numbers[..., None].astype(np.uint32), numbers, labels, rewards, signs)


def transitions_in(replay):
    position, _, reward, goes_on, following = replay.sample(500, np.random.default_rng(0))
    successor = np.where(goes_on, following[:, 0].astype(int), NO_MOVE)
    return set(zip(position[:, 0].tolist(), reward.tolist(), successor.tolist(), strict=True))


def test_a_move_leads_to_its_own_players_next_and_both_players_get_the_result():
    replay = Replay(100, 1, 1)
    replay.add(moves_of([0], [-1], [0]))
    assert replay.sample(1, np.random.default_rng(0)) is None
    replay.add(moves_of([1, 2, 3, 4, 5], [-1, 1, -1, 0, -1], [0, 0, 0, 0.5, 0]))
    expected = {(0, 0, 2), (1, 0, 4), (2, 0, 3), (3, -0.5, NO_MOVE), (4, 0.5, NO_MOVE)}
    assert transitions_in(replay) == expected

    again = Replay(100, 1, 1)
    again.load(replay.state(), with_envs=True)
    again.add(moves_of([6], [0], [1]))
    assert transitions_in(again) == expected | {(5, -1, NO_MOVE), (6, 1, NO_MOVE)}


def test_nothing_is_learned_about_an_opponent_that_has_explored_in_that_hand():
    replay, numbers = Replay(100, 1, 1), range(7)
    best = [0, 1, 9, NO_MOVE, 4, 5, 6]  # the first player explores at its second move
    off_policy = replay.add(
        moves_of(numbers, [-1, -1, -1, -1, 0, -1, 0], [0, 0, 0, 0, 1, 0, 2], best)
    )
    assert np.flatnonzero(off_policy).tolist() == [4]
    own = {(0, 0, 2), (2, 0, 4), (4, 1, NO_MOVE)}
    assert transitions_in(replay) == own | {(5, -2, NO_MOVE), (6, 2, NO_MOVE)}


def test_a_result_does_not_go_to_the_move_that_took_an_old_ones_place():
    replay = Replay(3, 1, 1)
    replay.add(moves_of(range(5), [-1, 1, 1, 1, 0], [0, 0, 0, 0, 1]))
    assert transitions_in(replay) == {(2, 0, 3), (3, 0, 4), (4, 1, NO_MOVE)}


@pytest.mark.parametrize("capacity", [5000, 10**6])
@pytest.mark.parametrize(("recency", "later_share"), [(0, 1 / 2), (1, 3 / 4), (2, 7 / 8)])
def test_the_reservoir_weighs_moves_by_their_recency(capacity, recency, later_share):
    reservoir, random = Reservoir(capacity, 1), np.random.default_rng(0)
    for batch in np.arange(100_000).reshape(200, -1):
        reservoir.add(moves_of(batch, batch, batch), recency, random)
        reservoir.add(moves_of(batch * 0, batch, batch, NO_MOVE), recency, random)
    kept = reservoir.sample(20_000, random)[:, 0]
    assert np.mean(kept >= 50_000) == pytest.approx(later_share, abs=0.03)


@pytest.mark.parametrize("is_bytes", [True, False])
def test_a_position_is_unpacked_as_it_was(is_bytes):
    random, packing = np.random.default_rng(0), Packing(7, 35, is_bytes)
    seen = random.integers(256, size=(9, 7)) / (1 if is_bytes else -8)
    legal = random.random((9, 35)) < 0.5
    assert all(map(np.array_equal, packing.unpack(packing.pack(seen, legal)), (seen, legal)))
