import numpy as np
import pyspiel
import pytest
from helpers import failures, on_device, opened, press, screen_text, shown, untrained_policy
from open_spiel.python.algorithms.expected_game_score import policy_value
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import TabularPolicy, UniformRandomPolicy

from walker_tui.app import Shell
from walker_tui.runs.snapshot import StockScore, best_of, first_to_reach
from walker_tui.tasks.games.catalogue import game_named
from walker_tui.tasks.games.game_tree import game_tree
from walker_tui.tasks.games.in_open_spiel import OpenSpielGame
from walker_tui.tasks.games.play_screen import GameScreen
from walker_tui.tasks.games.poker import FACE_DOWN, KUHN, LEDUC
from walker_tui.tasks.games.poker_checks import check_poker
from walker_tui.viewers.live_scene import Sketch


@pytest.mark.parametrize(
    "name",
    ["kuhn_poker", "liars_dice(dice_sides=3)", pytest.param("leduc_poker", marks=pytest.mark.slow)],
)
def test_exploitability_is_open_spiels(name):
    game = pyspiel.load_game(name)
    tree, table = game_tree(game), TabularPolicy(game)
    weights = np.random.default_rng(0).normal(
        size=(tree.observations.shape[1], tree.legal.shape[1])
    )

    def probabilities(seen, legal):
        odds = np.exp(seen @ weights) * legal
        return odds / odds.sum(axis=-1, keepdims=True)

    table.action_probability_array[:] = [
        probabilities(*OpenSpielGame(s).look()) for s in table.states
    ]
    ours, uniform = probabilities(tree.observations, tree.legal), UniformRandomPolicy(game)
    assert tree.exploitability(ours) == pytest.approx(exploitability(game, table))
    first = policy_value(game.new_initial_state(), [table, uniform])[0]
    second = policy_value(game.new_initial_state(), [uniform, table])[1]
    assert tree.against_random(ours) == pytest.approx((first + second) / 2)


@pytest.mark.parametrize(
    "name", ["open_spiel/phantom_ttt", "open_spiel/gin_rummy", "open_spiel/tic_tac_toe"]
)
def test_a_game_that_is_large_or_hides_nothing_has_no_exact_score(name):
    assert game_named(name, {}).tree is None


def test_the_lowest_exact_score_is_the_best():
    means = (0.5, 0.1, 0.3)
    scores = [StockScore(mean, 0, 0, 0, 0, None, measure="exploitability") for mean in means]
    assert best_of(scores).mean == first_to_reach(0.3, scores).mean == 0.1


@pytest.mark.slow
@pytest.mark.parametrize("name", [KUHN, LEDUC])
@pytest.mark.first_runtime_in_ci
def test_the_kernel_plays_every_hand_as_open_spiel_does(any_device, name):
    assert not failures(check_poker(any_device, on_device(name)))


@pytest.mark.slow
def test_a_deck_that_repeats_a_card_is_found_out(plant_fault):
    plant_fault("second >= first ? second + 1", "second > first ? second + 1")
    assert "how many are not from the deck" in failures(check_poker(opened(), on_device(KUHN)))


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("name", [KUHN, LEDUC])
def test_the_other_card_makes_no_difference_to_the_picture_until_a_showdown(name, seat):
    game, showdowns = game_named(name, {}), 0

    def picture(state):
        game.paint(sketch := Sketch(), OpenSpielGame(state), seat, None)
        return sketch.shapes

    root, deals = game.open().state, [(other, 0) if seat else (0, other) for other in (1, 2)]
    waiting = [[root.child(first).child(second) for first, second in deals]]
    while waiting:
        first, second = waiting.pop()
        moves = str(first).replace("pbp", "Fold").replace("bp", "Fold")
        is_showdown = first.is_terminal() and "Fold" not in moves
        assert (picture(first) != picture(second)) == is_showdown
        showdowns += is_showdown
        shared = set(first.legal_actions()) & set(second.legal_actions())
        waiting += [(first.child(move), second.child(move)) for move in shared]
    assert showdowns


async def test_a_hand_of_leduc_is_played_to_its_end():
    screen = GameScreen(untrained_policy(LEDUC, algorithm="nfsp"), "run")
    async with Shell(screen).run_test() as pilot:
        await shown(pilot, "pot: 2")
        while not screen._play.result:
            assert FACE_DOWN in screen_text(pilot.app) and "Its last" not in screen_text(pilot.app)
            await press(pilot, "enter")
            await pilot.app.workers.wait_for_complete()
        await shown(pilot, "chips won")
        await press(pilot, "u")
        await shown(pilot, "No move can be taken back")
