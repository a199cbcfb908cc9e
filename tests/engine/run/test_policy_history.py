from itertools import pairwise
from pathlib import Path

import pytest
from helpers import TINY, last, same_tensors, wait_until

import walker_tui
from walker_tui.errors import InputError
from walker_tui.runs.commands import Command
from walker_tui.runs.history import POLICIES_KEPT, history_files

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_stock_tests")]

LONG = TINY | {"update_interval": 64, "steps": 64 * 400}


def kept_steps(run="run"):
    return [int(file.stem.removeprefix("step-")) for file in history_files(Path(run))]


def test_a_dozen_policies_span_the_run_and_crowd_its_start():
    walker_tui.train(LONG, run_dir="run")
    steps = kept_steps()
    assert (len(steps), steps[0], steps[-1]) == (POLICIES_KEPT, 0, LONG["steps"])
    assert steps[POLICIES_KEPT // 2] < LONG["steps"] / 4
    assert max(later - earlier for earlier, later in pairwise(steps)) < 0.7 * LONG["steps"]
    newest = walker_tui.load_policy(history_files(Path("run"))[-1])
    assert same_tensors(newest.weights, walker_tui.load_policy("run/last.safetensors").weights)


def test_a_saved_policy_outlasts_thinning_and_resuming(endless):
    for _ in range(3):
        seen = len(endless.snapshot.notices)
        endless.send(Command("save"))
        wait_until(lambda seen=seen: "Saved" in str(endless.snapshot.notices[seen:]))
        steps = endless.snapshot.steps
        wait_until(lambda steps=steps: endless.snapshot.steps > steps)
    endless.stop()
    files = history_files(Path("run"))
    saved = [file for file in files if b'saved_by_user\\": true' in file.read_bytes()]
    assert len(saved) == 3
    steps = last("run").progress["counts"]["steps"]
    walker_tui.train(resume="run", steps=max(3 * steps, 10**6))
    assert set(saved) <= set(history_files(Path("run")))
    assert len(kept_steps()) == POLICIES_KEPT + 3


def test_policies_from_after_the_last_save_are_forgotten_and_damaged_ones_are_left(run_copy):
    (run_copy / "history/step-999999.safetensors").write_bytes(
        history_files(run_copy)[0].read_bytes()
    )
    (run_copy / "history/step-5.safetensors").write_text("damaged")
    walker_tui.train(resume=run_copy, steps=12_288)
    assert 5 in kept_steps(run_copy) and kept_steps(run_copy)[-1] == 12_288


def test_a_new_run_does_not_move_in_with_anothers_history(run_copy):
    for file in filter(Path.is_file, run_copy.iterdir()):
        file.unlink()
    with pytest.raises(InputError, match="already holds a run's history"):
        walker_tui.train(TINY, run_dir=run_copy)
