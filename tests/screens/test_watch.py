"""Watching a run whose files are not in order."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import ROOT, eventually, read_json, screen_text, shown
from made_up import made_up_run, store

from walker_tui.app import WatchApp
from walker_tui.engine.run.remote import RemoteRun
from walker_tui.errors import InputError
from walker_tui.report import result_rows, run_row
from walker_tui.runs.commands import Command


async def test_it_says_when_the_stats_cannot_be_read_and_recovers():
    run = store(made_up_run(), os.fsdecode(b"caf\xe9"))
    (run / "last.safetensors").write_text("damaged too")
    async with WatchApp(RemoteRun(run)).run_test() as pilot:
        await shown(pilot, "12M of 30M")
        (run / "live_stats.json").write_text("{")
        await shown(pilot, r"! caf\udce9/live_stats.json: damaged")
        store(replace(made_up_run(), state="finished", train_seconds=20), run)
        await eventually(pilot, lambda: "damaged" not in screen_text(pilot.app))
        await shown(pilot, "Steps/s      600k")


def test_another_run_under_the_same_name_is_neither_shown_nor_steered():
    remote = RemoteRun(store(replace(made_up_run(), run_id="first")))
    assert remote.snapshot.diagnosis == ""
    store(replace(made_up_run(), run_id="second", seed=2))
    assert remote.snapshot.seed == 1 and "now holds another run" in remote.snapshot.diagnosis
    with pytest.raises(InputError, match="another run"):
        remote.send(Command("stop"))
    assert [file.name for file in remote.path.iterdir()] == ["live_stats.json"]


def test_the_summary_stands_in_for_lost_stats_unless_it_is_out_of_date():
    run = shutil.copytree(ROOT / "tests/fixtures/released/runs/rainbow", Path("runs/ended"))
    result, row = result_rows(RemoteRun(run).snapshot), run_row(run)
    (run / "live_stats.json").write_text("")
    remote = RemoteRun(run)
    assert result_rows(remote.snapshot) == result and remote.policy
    assert "damaged" in remote.snapshot.diagnosis and "summary.json" in remote.snapshot.diagnosis
    assert run_row(run)[:5] == (*row[:4], "unreadable")
    (run / "summary.json").write_text(json.dumps(read_json(run / "summary.json") | {"steps": 64}))
    assert remote.read().snapshot is None
