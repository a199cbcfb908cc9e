"""Games that run by their libraries' own code, and our quicker rules beside them."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import read_rows, untrained_policy

import walker_tui
from walker_tui.cli import main
from walker_tui.config.request import Request, from_values
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.host.gymnasium_envs import GymnasiumEnvs
from walker_tui.host.making import describe, make_env
from walker_tui.tasks.games.catalogue import game_named
from walker_tui.tasks.games.game import Game, random_moves
from walker_tui.tasks.games.one_seat import OneSeat

RANDOM = np.random.default_rng(0)
OWN_RULES = ["tictactoe_v3", "connect_four_v3", "open_spiel/checkers"]
BRIEF = {"num_envs": 8, "update_interval": 64, "steps": 128, "hidden": 16, "mini_batch_size": 32}
BRIEF |= {"self_play.match_games": 4}


@pytest.mark.parametrize("name", OWN_RULES)
def test_our_rules_and_their_symmetries_are_the_librarys(name):
    ours, theirs = game_named(name, {}), Game(name)
    positions, stock = ours.start(12, RANDOM), Game.start(ours, 12, RANDOM)
    while len(stock):
        seen, legal = theirs.observe(stock)
        assert all(map(np.array_equal, ours.observe(positions), (seen, legal)))
        moves, before = random_moves(legal, RANDOM), ours.from_observations(seen)
        for sources, actions in ours.symmetries():
            turned = ours.step(ours.from_observations(seen[:, sources]), actions[moves])
            expected = ours.observe(ours.step(before, moves).positions)
            assert np.array_equal(ours.observe(turned.positions)[0], expected[0][:, sources])
            assert np.array_equal(ours.observe(turned.positions)[1][:, actions], expected[1])
        (positions, *results), (stock, reward, sign) = (
            ours.step(positions, moves),
            theirs.step(stock, moves),
        )
        assert np.array_equal(results, [reward, sign])
        positions, stock = positions[sign != 0], stock[sign != 0]


def test_a_learner_waits_while_its_opponent_moves_twice():
    name = "open_spiel/dots_and_boxes"
    boards = GymnasiumEnvs(EnvRecipe(name, variant=()), range(6), 1, None)
    seat, moves = OneSeat(boards, game_named(name, {})), []
    seat.opponent = lambda _, legal: random_moves(legal, RANDOM)
    players = seat.observe()[:, -1]
    for _ in range(40):
        before = [len(env.unwrapped.stock.state.history()) for env in boards.stock_envs]
        after = seat.step(random_moves(seat.legal(), RANDOM))
        goes_on = ~after.terminated
        assert np.array_equal(after.observation[goes_on, -1], players[goes_on])
        now = [len(env.unwrapped.stock.state.history()) for env in boards.stock_envs]
        players, moves = after.observation[:, -1], [*moves, *np.subtract(now, before)[goes_on]]
    assert {1, 2, 3} <= set(moves)


@pytest.mark.parametrize(
    ("typed", "usual"),
    [
        ("classic/connect_four-v3", "connect_four_v3"),
        ("chess_v6", "classic/chess-v6"),
        ("classic/chess_v6", "classic/chess-v6"),
    ],
)
def test_a_game_has_one_id_however_it_is_spelt(typed, usual):
    assert Request(from_values({"env": typed}, "test")).config().env == usual


@pytest.mark.parametrize(
    ("env", "algorithm", "reason"),
    [
        ("open_spiel/kuhn_poker", "alphazero", "hidden information: muzero or ppo"),
        ("open_spiel/pig", "alphazero", "chance in it: muzero or ppo"),
        ("classic/rps-v2", "alphazero", "hides one player's moves"),
        ("CartPole-v1", "alphazero", "no game of two players: muzero"),
        ("Pendulum-v1", "muzero", "Discrete actions.*ppo can"),
        ("open_spiel/hearts", "ppo", "number of players is 4"),
        ("open_spiel/matrix_rps", "ppo", "do not take turns"),
        ("open_spiel/checkerz", "ppo", "no game 'checkerz'"),
        ("classic/nothing-v1", "ppo", "nothing"),
    ],
)
def test_a_game_that_does_not_fit_is_refused(env, algorithm, reason):
    with pytest.raises(InputError, match=reason):
        walker_tui.train(env=env, algorithm=algorithm, run_dir="run")
    assert not Path("run").exists()


def test_a_file_cannot_import_a_module_through_a_game():
    Path("marker.py").write_text("open('imported', 'w')")
    hidden = "marker.py:classic/tictactoe_v3"
    for recipe in (EnvRecipe(hidden), EnvRecipe("tictactoe_v3", {"name": hidden})):
        with pytest.raises(InputError):
            make_env(recipe)
    assert not Path("imported").exists()


def test_a_users_own_game_is_found_in_its_module():
    entry = "pettingzoo.classic.tictactoe.tictactoe:env"
    Path("mine.py").write_text(
        f"import pettingzoo\npettingzoo.register('aec', 'pettingzoo/Mine-v0', {entry!r})"
    )
    policy = untrained_policy("mine.py:pettingzoo/Mine-v0", algorithm="alphazero")
    with policy.make_env() as env:
        _, info = env.reset(seed=1)
        assert info["action_mask"][policy.predict(game=env)[0]]


def test_parameters_make_another_game_of_an_openspiel_one():
    recipe = EnvRecipe("open_spiel/checkers", {"rows": 6, "columns": 6})
    assert describe(recipe).observations.size == 5 * 36 + 2


def test_a_search_needs_the_game_where_an_observation_does_not_show_it():
    policy = untrained_policy("open_spiel/tic_tac_toe", algorithm="alphazero")
    with policy.make_env() as env:
        seen, info = env.reset(seed=0)
        with pytest.warns(UserWarning, match="without a search"):
            assert policy.predict(seen, action_masks=np.arange(9) == 3)[0] == 3
        with pytest.raises(InputError, match="needs `action_masks`"):
            policy.predict(seen)
        with pytest.raises(InputError, match="pass the env as `game`"):
            policy.predict(seen, action_masks=info["action_mask"], simulations=8)
        with pytest.raises(InputError, match="another game"):
            policy.predict(game=Game("open_spiel/nim").open().state)
        state = env.unwrapped.stock.state
        for move in (0, 3, 1, 4):
            state.apply_action(move)
        assert policy.predict(game=state, simulations=20) == (2, None)
        assert policy.predict(game=env)[0] == 2 and len(state.history()) == 4


def test_chess_counts_material_names_moves_and_is_copied_whole():
    game = game_named("classic/chess-v6", {})
    positions = game.start(1, RANDOM)
    for name in ("e4", "d5", "exd5"):
        (legal,) = game.observe(positions)[1][0].nonzero()
        moves = [move for move in legal if game.move_name(positions[0], move) == name]
        before, positions = positions, game.step(positions, np.array(moves)).positions
    assert [game.lead(game.observe(each)[0])[0] for each in (before, positions)] == [0, -1]


def test_a_game_that_the_opponent_ends_at_once_still_has_its_result():
    with make_env(EnvRecipe("open_spiel/nim", {"pile_sizes": "1"})) as env:
        env.reset(seed=1)  # the second seat, and whoever takes the last piece loses
        assert env.step(0)[1:3] == (1, True)


@pytest.mark.slow
@pytest.mark.usefixtures("short_stock_tests")
@pytest.mark.parametrize(
    ("env", "algorithm"),
    [
        ("open_spiel/mancala", "ppo"),
        ("open_spiel/mancala", "rainbow"),
        ("open_spiel/mancala", "alphazero"),
        ("classic/rps-v2", "muzero"),
    ],
)
def test_a_game_trains_on_the_host(env, algorithm, capsys):
    settings = BRIEF | {"env": env, "algorithm": algorithm, "compute_chain": "torch"}
    assert walker_tui.train(settings, run_dir="run")["env_backend"] == "gymnasium"
    assert {"elo", "wins_random"} <= read_rows(Path("run/progress.csv"))[-1].keys()
    if algorithm == "alphazero":
        assert main(["eval", "run", "--opponent=5", "--episodes=2", "--json"]) == 0
        assert "MCTS with 5 rollouts" in str(json.loads(capsys.readouterr().out)["endings"])
