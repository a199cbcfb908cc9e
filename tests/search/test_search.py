"""The NumPy search, with networks that know nothing, against what negamax knows."""

import subprocess
import sys

import numpy as np
import pytest
from helpers import untrained_policy

from walker_tui.errors import InputError
from walker_tui.search.gumbel import SearchSettings, children_for, halving_schedule
from walker_tui.search.models import RulesModel
from walker_tui.search.thinking import think
from walker_tui.tasks.games.checkers import CHECKERS, SEAT, Checkers
from walker_tui.tasks.games.game import random_moves
from walker_tui.tasks.games.line_games import CONNECT_FOUR, GAMES, TICTACTOE


def positions_after(game, moves, count=60):
    random = np.random.default_rng(0)
    positions = game.start(count, random)
    for _ in range(moves):
        positions, _, sign = game.step(positions, random_moves(game.observe(positions)[1], random))
        positions = positions[sign != 0]
    return positions


def test_sequential_halving_spends_each_round_on_half_as_many_moves():
    schedule = halving_schedule(16, 4, 7)
    assert schedule[7].tolist() == [0] * 4 + [1] * 4 + [2, 2, 3, 3, 4, 4, 5, 5]
    assert schedule[1].tolist() == list(range(16))


def test_enough_simulations_find_the_value_of_a_position():
    game = GAMES[TICTACTOE]
    positions = positions_after(game, 4)
    model = RulesModel(game, lambda _, legal: (np.zeros(legal.shape), np.zeros(len(legal))))
    thoughts = think(model, *game.observe(positions), SearchSettings(400, gamma=1))
    exact = np.sign(game.move_values(*positions.T, 9))
    exact[~game.observe(positions)[1]] = -2
    assert {-1, 0, 1} <= set(exact.max(axis=1))
    assert np.array_equal(exact[np.arange(len(exact)), thoughts.action], exact.max(axis=1))
    assert thoughts.value == pytest.approx(exact.max(axis=1), abs=0.15)
    assert np.array_equal(np.isnan(thoughts.action_values), exact == -2)


def test_a_sampled_move_follows_the_prior_where_the_values_are_level():
    game, prior = GAMES[CONNECT_FOUR], np.array([0.4, 0.3, 0.1, 0.1, 0.05, 0.03, 0.02])
    model = RulesModel(game, lambda _, legal: (np.log(prior) * legal, np.zeros(len(legal))))
    seen, legal = game.observe(positions_after(game, 0, 4000))
    moves = think(model, seen, legal, SearchSettings(4), random=np.random.default_rng(0)).action
    assert np.bincount(moves) / len(moves) == pytest.approx(prior, abs=0.025)


def test_looking_ahead_sees_three_plies_from_one_visit():
    game = GAMES[CONNECT_FOUR]
    positions = positions_after(game, 14)
    model = RulesModel(game, lambda _, legal: (np.zeros(legal.shape), np.zeros(len(legal))), True)
    values = think(model, *game.observe(positions), SearchSettings(7)).action_values
    exact = game.move_values(*positions.T, 3)
    legal = exact > -np.inf
    decided = legal & (exact != 0)
    assert np.array_equal(np.sign(values[decided]), np.sign(exact[decided])) and 1 in exact
    # Forced moves take it further, and what it finds there is true.
    further = legal & (exact == 0) & (values != 0)
    rows, moves = np.nonzero(further)
    after = game.step(positions[rows], moves).positions
    deeper = -np.sign(game.move_values(*after.T, 6).max(axis=1))
    assert deeper.any() and np.array_equal(
        np.sign(values[further])[deeper != 0], deeper[deeper != 0]
    )


def test_a_step_of_the_search_goes_on_through_forced_moves():
    game = Checkers(CHECKERS)
    positions = positions_after(game, 12)
    moves = random_moves(game.observe(positions)[1], np.random.default_rng(0))
    model = RulesModel(game, lambda _, legal: (np.zeros(legal.shape), np.zeros(len(legal))))
    outcome, one_move = model.step(positions, moves), game.step(positions, moves).positions
    is_forced = game.observe(one_move)[1].sum(axis=1) == 1
    reached = outcome.prediction.states
    assert np.array_equal((reached != one_move).any(axis=1), is_forced) and is_forced.any()
    assert (game.observe(reached)[1].sum(axis=1) > 1).all()
    assert np.array_equal(outcome.sign, np.where(reached[:, SEAT] == positions[:, SEAT], 1, -1))


def test_a_searching_network_sees_the_board_and_whose_turn_it_is():
    game, policy = GAMES[CONNECT_FOUR], untrained_policy(CONNECT_FOUR, algorithm="alphazero")
    for moves, turn in ((0, -2), (5, 2), (8, -2)):
        seen = game.observe(positions_after(game, moves))[0]
        assert np.array_equal(policy.inputs(seen), np.c_[seen, np.full(len(seen), turn)])


@pytest.mark.parametrize("algorithm", ["ppo", "rainbow", "alphazero"])
def test_any_policy_takes_a_win_when_it_searches(algorithm):
    game, policy = GAMES[CONNECT_FOUR], untrained_policy(CONNECT_FOUR, algorithm=algorithm)
    positions = positions_after(game, 16)
    wins = game.move_values(*positions.T, 1) > 0
    seen = game.observe(positions[wins.any(axis=1)])[0].reshape(-1, 6, 7, 2)
    wins = wins[wins.any(axis=1)]

    def share_taken(simulations):
        return wins[np.arange(len(wins)), policy.predict(seen, simulations=simulations)[0]].mean()

    assert share_taken(0) < 0.7 and share_taken(7) == 1
    assert policy.predict(seen[0], simulations=7)[0].shape == ()
    assert policy.probabilities(seen).sum(axis=1) == pytest.approx(1)


def test_a_node_keeps_only_its_most_probable_moves():
    policy = untrained_policy("open_spiel/checkers", algorithm="muzero")
    seen = np.zeros(policy.observations.size, np.float32)
    kept = policy.think(seen, None, 0).probabilities > 0
    prior = policy.probabilities(seen, np.ones(512))
    assert kept.sum() == children_for(512) and prior[kept].min() >= prior[~kept].max()


@pytest.mark.parametrize(
    ("env", "simulations", "reason"),
    [
        (TICTACTOE, -1, "from 0 to 100,000"),
        (TICTACTOE, 2.5, "not 2.5"),
        (TICTACTOE, 10**9, "from 0 to 100,000"),
        ("CartPole-v1", 5, "only muzero"),
        ("Pendulum-v1", 5, "Discrete actions"),
    ],
)
def test_a_search_that_cannot_be_made_is_refused(env, simulations, reason):
    policy = untrained_policy(env)
    with pytest.raises(InputError, match=reason):
        policy.predict(np.zeros(policy.observations.parts[0].shape), simulations=simulations)


SEARCH_ALONE = """
import sys, numpy, walker_tui
walker_tui.load_policy(sys.argv[1]).predict(numpy.zeros((6, 7, 2)), simulations=10)
print(*sys.modules)
"""


def test_a_released_policy_searches_without_torch_or_opencl(request):
    run = request.config.rootpath / "tests/fixtures/released/runs/connect-four"
    modules = subprocess.check_output([sys.executable, "-c", SEARCH_ALONE, run], text=True).split()
    assert "walker_tui.search.trees" in modules and not {"torch", "pyopencl"} & set(modules)
