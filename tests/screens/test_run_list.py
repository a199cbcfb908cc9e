import pytest
from helpers import shown
from textual.widgets import DataTable

from walker_tui.app import Shell
from walker_tui.screens.run_list import Choice, RunListScreen


@pytest.mark.parametrize(
    ("keys", "choice"),
    [
        (["enter"], Choice("replay", "runs/copy")),
        (["c"], Choice("resume", "runs/copy")),
        (["w"], Choice("watch", "runs/copy")),
        (["n", "enter"], Choice("new", "walker")),
    ],
)
async def test_the_list_of_runs(run_copy, keys, choice):
    async with Shell(RunListScreen()).run_test() as pilot:
        cells = [cell.plain for cell in pilot.app.query_one(DataTable).get_row_at(0)]
        assert cells[:3] == ["copy", "BipedalWalker-v3", "10.2k"] and cells[4] == "finished"
        await pilot.press(*keys)
    assert pilot.app.return_value == choice


async def test_an_empty_list_says_what_to_do():
    async with Shell(RunListScreen()).run_test() as pilot:
        await pilot.press("r")
        await shown(pilot, "Press n to start one")
