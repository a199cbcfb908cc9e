import shutil
from contextlib import closing
from pathlib import Path

import pytest
from helpers import ROOT, screen_text, shown
from textual.widgets import DataTable

from walker_tui.app import Shell
from walker_tui.runs.writer import RunDirectory
from walker_tui.screens.run_list import Choice, RunListScreen


@pytest.mark.parametrize(
    ("keys", "choice"),
    [
        (["enter"], Choice("replay", "runs/copy")),
        (["c"], Choice("resume", "runs/copy")),
        (["w"], Choice("watch", "runs/copy")),
        (["n", "enter"], Choice("new", "walker")),
        (["n", "down", "enter", *"acro", "right", "enter"], Choice("new_env", "Acrobot-v1")),
        (["p", "h"], Choice("race", "runs/copy")),
    ],
)
async def test_the_list_of_runs(run_copy, keys, choice):
    async with Shell(RunListScreen()).run_test() as pilot:
        cells = [cell.plain for cell in pilot.app.query_one(DataTable).get_row_at(0)]
        assert cells[:3] == [" copy", "BipedalWalker-v3", "10.2k"] and cells[4] == "finished"
        await pilot.press(*keys)
    assert pilot.app.return_value == choice


async def test_an_empty_list_says_what_to_do():
    async with Shell(RunListScreen()).run_test() as pilot:
        await pilot.press("r")
        await shown(pilot, "Press n to start one")


@pytest.fixture
def three_runs():
    shutil.copytree(ROOT / "tests/fixtures/released/runs", "runs")


def names(app):
    table = app.query_one(DataTable)
    return [table.get_row_at(row)[0].plain for row in range(table.row_count)]


async def test_sorting_filtering_and_playing(three_runs):
    async with Shell(RunListScreen()).run_test() as pilot:
        await pilot.press(*"ssss")  # by score
        assert names(pilot.app) == [" rainbow", " connect-four", " laser"]
        await pilot.press("S")
        assert names(pilot.app) == [" laser", " connect-four", " rainbow"]
        await pilot.press("slash", *"FOUR fin", "enter")
        assert names(pilot.app) == [" connect-four"]
        await pilot.press("p")
    assert pilot.app.return_value == Choice("play", "runs/connect-four")


async def test_marked_runs_are_compared_on_any_metric(three_runs):
    async with Shell(RunListScreen()).run_test(size=(160, 45)) as pilot:
        await pilot.press("s", "ctrl+home", "down", "space", "down", "space", "v")
        await shown(pilot, "Training return")
        text = screen_text(pilot.app)
        assert "laser" in text and "rainbow" in text and "connect" not in text
        for _ in range(30):
            if "approx_kl (" in screen_text(pilot.app):
                break
            await pilot.press("right")
        await shown(pilot, "runs/rainbow did not log approx_kl")


async def test_deleting_asks_first_and_spares_a_run_that_is_training(three_runs):
    async with Shell(RunListScreen()).run_test() as pilot:
        await pilot.press("s", "ctrl+home", "space", "down", "space", "d")
        await shown(pilot, "Delete 2 runs")
        await pilot.press("enter", "n")
        assert len([*Path("runs").iterdir()]) == 3
        with closing(RunDirectory(Path("runs/laser"))):
            await pilot.press("d", "y")
            await shown(pilot, "runs/laser is in use")
        assert names(pilot.app) == ["*laser", " rainbow"]
        assert not Path("runs/connect-four").exists()
