import json
import os
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from made_up import made_up_run, store

from walker_tui.report import progress_line, result_rows, run_row
from walker_tui.runs.snapshot import Change


def result(**fields):
    run = replace(made_up_run(), state="finished", **fields)
    return "\n".join(f"{label}|{text}" for label, text in result_rows(run))


def test_the_advice_names_the_run_and_its_env():
    advice = "`walker-tui eval 'my run' --env toys:Toy-v0`"
    assert advice in result(best=None, run_dir="my run", env="toys:Toy-v0")


def test_the_result_says_that_episodes_were_cut():
    assert "cut" not in result()
    best = replace(made_up_run().best, cut_episodes=37)
    assert "37 of 100 test episodes were cut, because the env sets no time" in result(best=best)


def test_the_result_says_what_changed():
    changes = tuple(Change(1000 * n, "lr", 0.001, 0.0003) for n in range(1, 8))
    assert "Changed|lr from 0.001 to 0.0003 at step 1,000\nValid" in result(changes=changes[:1])
    assert "Changed|2 times before these:\n|lr from 0.001 to 0.0003 at step 3,000" in result(
        changes=changes
    )


def test_a_near_miss_is_not_rounded_up_anywhere():
    best = replace(made_up_run().best, mean=299.97)
    run = replace(made_up_run(), best=best, budget_used=0.998)
    assert "299.97 ± 4.2" in result(best=best) and run_row(store(run))[3] == "299.97"
    assert "299.97 ± 4.2" in result(best=best, solved_score=None, until=300)
    assert "(99%)" in progress_line(run) and "stock score 299.97" in progress_line(run)


@pytest.mark.parametrize(
    "damage",
    [
        b"",
        b"\xff\x00",
        b"[" * 100_000,
        b"null",
        {"metrics": []},
        {"history": {"steps": [1, 2], "lr": [1]}},
        {"state": "asleep"},
        {"budget_used": float("inf")},
    ],
    ids=lambda damage: str(damage)[:20],
)
def test_the_list_of_runs_marks_damaged_stats(damage):
    stats = store(made_up_run()) / "live_stats.json"
    if isinstance(damage, dict):
        damage = json.dumps(json.loads(stats.read_bytes()) | damage).encode()
    stats.write_bytes(damage)
    assert run_row(stats.parent)[4] == "unreadable"


def test_the_list_of_runs_tells_a_silent_trainer_from_a_dead_one(monkeypatch):
    monkeypatch.setattr(psutil.Process, "create_time", lambda _: 0.0)
    stats = store(made_up_run(), age=60) / "live_stats.json"
    assert run_row(stats.parent)[4:] == ("stale", "1 min")
    stats.write_text(json.dumps(json.loads(stats.read_bytes()) | {"pid": -1}))
    assert run_row(stats.parent)[4] == "dead"


def test_the_list_of_runs_spells_out_what_cannot_be_printed():
    run = store(made_up_run(), Path("runs", os.fsdecode(b"caf\xe9\x1b[2J")))
    assert run_row(run)[0] == r"caf\udce9\x1b[2J"
