"""A user against a policy whose network knows nothing, so that only its search plays well."""

import pytest
from helpers import press, screen_text, shown, untrained_policy

from walker_tui.app import Shell
from walker_tui.tasks.games.play_screen import GameScreen
from walker_tui.tasks.games.user_game import UserGame


async def move(pilot, key):
    await press(pilot, key)
    await pilot.app.workers.wait_for_complete()


async def test_levels_hints_thoughts_undo_and_a_whole_game():
    screen = GameScreen(untrained_policy("tictactoe_v3", algorithm="alphazero"), "[b]run")
    async with Shell(screen).run_test() as pilot:
        await shown(pilot, "Your move, as X")
        await press(pilot, "l")
        await shown(pilot, "Level 4 of 5: 150 simulations")
        await move(pilot, "enter")
        await shown(pilot, "Its last move:")
        await press(pilot, "5")
        await shown(pilot, "no room at 5")
        await move(pilot, "h")
        await shown(pilot, "It would play")
        await press(pilot, "u")
        await shown(pilot, "Taken back. Your move, as X")
        for key in "246813579":  # the edges lose
            await move(pilot, key)
        await shown(pilot, "You lost")
        assert "It thinks it is winning" in screen_text(pilot.app)
        await move(pilot, "n")
        await shown(pilot, "Your move, as O")
        assert "you won 0, drew 0, lost 1  [b]run" in screen_text(pilot.app)


@pytest.mark.slow
async def test_checkers_is_played_by_choosing_among_the_legal_moves():
    screen = GameScreen(untrained_policy("open_spiel/checkers", algorithm="alphazero"), "run")
    async with Shell(screen).run_test() as pilot:
        await shown(pilot, "← a3b4 → (1 of 7)")
        await press(pilot, "right")
        await shown(pilot, "c3b4")
        await move(pilot, "enter")
        await shown(pilot, "It played")
        assert screen_text(pilot.app).count("◉") == 12


def test_undo_deals_the_same_cards_and_a_policy_that_cannot_search_has_one_level():
    play = UserGame(untrained_policy("open_spiel/leduc_poker"))
    assert "hidden information" in play.no_search and not play.undo()
    before = str(play.stock.state)
    play.play(play.opinion().move)
    assert str(play.stock.state) != before and play.undo()
    assert str(play.stock.state) == before
