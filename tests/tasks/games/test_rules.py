"""The games' rules and search, and the seats and matches that are built on them."""

from types import SimpleNamespace

import numpy as np
import pytest

from walker_tui.envs.recipe import EnvRecipe
from walker_tui.host.gymnasium_envs import GymnasiumEnvs
from walker_tui.host.making import make_env
from walker_tui.tasks.games.line_games import CONNECT_FOUR, GAMES, TICTACTOE
from walker_tui.tasks.games.matches import Anchor, Matches
from walker_tui.tasks.games.one_seat import OneSeat

RANDOM = np.random.default_rng(0)


def searching(game, plies):
    def act(seen, _legal=None, _random=None):
        moves = game.best_moves(*game.boards(seen), plies, RANDOM)
        return moves if seen.ndim == 2 else moves[0]

    return act


@pytest.mark.parametrize("name", GAMES)
def test_our_rules_are_pettingzoos(name):
    game = GAMES[name]
    with make_env(EnvRecipe(name, variant=())) as env:
        for _ in range(100):
            (seen, info), ended = env.reset(), False
            while not ended:
                assert game.legal(seen)[0].tolist() == info["action_mask"].astype(bool).tolist()
                seen, reward, ended, _, info = env.step(searching(game, 0)(seen))
                own, other = game.boards(seen)
                assert np.array_equal(game.observations(own, other)[0], seen.ravel())
                assert game.has_line(other) == reward and ended == (
                    reward or game.is_full(own | other)
                )


def test_the_search_knows_known_positions():
    game, empty = GAMES[TICTACTOE], np.zeros(1, np.int64)
    assert game.move_values(empty, empty, 9).tolist() == [[0] * 9]
    # Only the centre answers a corner.
    assert np.flatnonzero(game.move_values(empty, empty + 1, 8)[0] == 0).tolist() == [4]
    # Two in the bottom row become an open three, which takes three plies to see.
    game, own, other = GAMES[CONNECT_FOUR], np.array([0b11 << 37]), np.array([0b11 << 30])
    assert [np.flatnonzero(game.move_values(own, other, n)[0] > 0).tolist() for n in (2, 3)] == [
        [],
        [1, 4],
    ]
    assert np.flatnonzero(game.move_values(other, own, 4)[0] == 0).tolist() == [1, 4]


def test_line_counts_of_a_known_position():
    """The mover has the bottom row's first three cells, and the other the two above its start."""
    game = GAMES[CONNECT_FOUR]
    (board,) = game.observations(np.array([0b111 << 35]), np.array([0b11 << 28]))
    seen, counts = np.split(game.inputs(board), [len(board)])
    own, other = counts.reshape(2, 3, 2, 7)  # by pieces, place and column
    assert np.array_equal(seen, board)
    assert own[2].tolist() == [[0, 0, 0, 1, 0, 0, 0], [0] * 7]
    assert own[1].tolist() == [[0, 0, 0, 1, 1, 0, 0], [0] * 7]
    assert other[1].tolist() == [[0, 0, 1, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0, 0]]
    assert not other[2].any()


def test_a_trainer_gets_both_seats_and_its_own_results():
    game = GAMES[TICTACTOE]
    seat = OneSeat(GymnasiumEnvs(EnvRecipe(TICTACTOE, variant=()), range(8), 1, None), game)
    for plies, results in {(0, 2): {-1, 0}, (2, 0): {0, 1}}.items():
        rewards, pieces = [], set()
        player, seat.opponent = (searching(game, each) for each in plies)
        for _ in range(40):
            after = seat.step(player(seat.observe()))
            rewards += after.reward[after.terminated].tolist()
            pieces |= set(after.observation[after.terminated].sum(axis=1).tolist())
            assert not after.reward[~after.terminated].any()
        assert pieces == {0, 1} and np.isin(rewards, [*results]).mean() > 0.9


def test_matches_have_their_known_results():
    game = GAMES[TICTACTOE]
    careless = SimpleNamespace(act=searching(game, 0))
    scores = np.array([each.score for each in Matches(game, RANDOM).against(careless, 0, 4000)])
    # Between random players, the first wins 58.5% of the games and the second 28.8%.
    assert (scores.reshape(-1, 2) == 1).mean(axis=0) == pytest.approx([0.585, 0.288], abs=0.03)
    perfect = SimpleNamespace(act=searching(game, 9))
    assert {each.score for each in Matches(game, RANDOM).against(perfect, 9, 2)} == {0}


def test_a_rating_follows_the_share_of_points_and_a_beaten_anchor_is_replaced():
    game = GAMES[TICTACTOE]
    weak, strong = (SimpleNamespace(act=searching(game, plies)) for plies in (0, 2))
    rating, anchor = Matches(game, RANDOM).rate(weak, Anchor(weak, 100.0), 2000)
    assert rating == pytest.approx(100, abs=35) and anchor.rating == 100
    rating, anchor = Matches(game, RANDOM).rate(strong, anchor, 2000)
    assert 400 < rating < 600 and anchor == (strong, rating)  # about nine points in ten
