"""Seeing and steering a run from Python."""

import threading
from pathlib import Path

import pytest
from helpers import BRIEF, last, read_json, read_rows, same_tensors

import walker_tui
from walker_tui.errors import InputError

pytestmark = pytest.mark.usefixtures("short_stock_tests")

POLE = BRIEF | {"env": "CartPole-v1", "steps": 5 * 96}


@pytest.mark.slow
def test_a_callback_sees_each_update_in_the_callers_thread_and_changes_nothing(capsys):
    seen = []
    walker_tui.train(
        run_dir="seen",
        callback=lambda now: seen.append(
            (now.steps, now.metrics["update"], threading.current_thread())
        ),
        **POLE,
    )
    assert seen == [(96 * n, n, threading.current_thread()) for n in range(1, 6)]
    walker_tui.train(run_dir="unseen", **POLE)
    assert same_tensors(last("seen").tensors, last("unseen").tensors)
    assert capsys.readouterr() == ("", "")


def test_it_tunes_with_a_mapping_and_stops_with_false():
    def steer(snapshot):
        return {"lr": 1e-6} if snapshot.steps < 288 else False

    summary = walker_tui.train(run_dir="run", callback=steer, anneal_lr=False, **POLE)
    assert (summary["state"], summary["steps"], len(summary["changes"])) == ("stopped", 288, 1)
    assert [float(row["lr"]) for row in read_rows("run/progress.csv")][1:] == [1e-6, 1e-6]


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_what_it_raises_comes_out_once_the_run_is_saved(error):
    def fail(_):
        raise error

    with pytest.raises(error):
        walker_tui.train(run_dir="run", callback=fail, **POLE)
    assert read_json("run/summary.json")["steps"] == 96


def test_a_key_that_cannot_be_tuned_is_named():
    with pytest.raises(InputError, match="can change lr, entropy_coef, clip, but not gamma"):
        walker_tui.train(callback=lambda _: {"gamma": 0.5}, **POLE)


def test_the_bar_ends_with_the_result(capsys):
    walker_tui.train(progress=True, run_dir=Path("[red]run"), **POLE)
    shown = capsys.readouterr()
    assert shown.out == "" and "100%" in shown.err and "Saved in     [red]run" in shown.err
