from pathlib import Path

import pytest
from helpers import ENDLESS, TINY, last, read_json, read_rows, same_tensors, wait_until
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import walker_tui
from walker_tui.algorithms.ppo.fused_trainer import FusedTrainer
from walker_tui.config.request import make_request
from walker_tui.errors import InputError, WalkerError
from walker_tui.runs.commands import Command
from walker_tui.runs.writer import RunDirectory

pytestmark = pytest.mark.usefixtures("short_stock_tests")


def test_a_run_directory_holds_what_is_promised(tiny_run):
    summary = read_json(tiny_run / "summary.json")
    expected = {"steps": 10_240, "backend": "opencl", "env_backend": "opencl", "solved": False}
    assert summary.items() >= (expected | {"validation": "passed", "state": "finished"}).items()
    assert 0 < summary["train_seconds"] < summary["wall_seconds"]
    assert summary["steps_per_second"] == summary["steps"] / summary["train_seconds"]
    assert summary["stock_scores"][0]["episodes"] == 100
    assert summary["best_score"] < 0 > summary["device_score"]

    updates = read_rows(tiny_run / "progress.csv")
    assert [int(row["steps"]) for row in updates] == [2048, 4096, 6144, 8192, 10_240]
    assert {"approx_kl", "clip_fraction", "entropy", "explained_variance"} <= updates[0].keys()
    assert float(updates[-1]["lr"]) == pytest.approx(float(updates[0]["lr"]) / 5)
    assert len(read_rows(tiny_run / "training_log.csv")) == summary["episodes"] > 100
    events = EventAccumulator(str(tiny_run)).Reload()
    assert len(events.Scalars("train/value_loss")) == len(updates)
    assert events.Scalars("test/stock_score")[0].value == pytest.approx(summary["best_score"])
    assert read_json(tiny_run / "live_stats.json")["state"] == "finished"
    assert "Stock score" in (tiny_run / "train.log").read_text()


@pytest.mark.slow
def test_the_saved_config_repeats_the_run_bit_for_bit(tiny_run):
    assert make_request(tiny_run / "config.yaml", {}).config().num_envs == 32
    walker_tui.train(tiny_run / "config.yaml", run_dir="again")
    walker_tui.train(tiny_run / "config.yaml", seed=2, run_dir="other")
    assert same_tensors(last("again").tensors, last(tiny_run).tensors)
    assert not same_tensors(last("other").tensors, last(tiny_run).tensors)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "env_backend", "validation"),
    [
        ("torch", "opencl", "unavailable"),
        ("torch", "gymnasium", "unavailable"),
        ("opencl", "gymnasium", "passed"),
    ],
)
def test_each_backend_trains_on_each_env_backend(backend, env_backend, validation):
    summary = walker_tui.train(TINY, backend=backend, env_backend=env_backend, steps=4096)
    expected = {
        "backend": backend,
        "env_backend": env_backend,
        "validation": validation,
        "steps": 4096,
    }
    assert summary.items() >= expected.items()
    assert summary["warnings"] == []


@pytest.mark.slow
def test_episodes_and_minutes_are_stop_rules():
    assert 40 <= walker_tui.train(ENDLESS, max_episodes=40)["episodes"] < 140
    assert walker_tui.train(ENDLESS, minutes=0.02)["state"] == "finished"


def test_pause_save_resume_and_stop(endless):
    control = endless
    outcome = control.outcome
    control.send(Command("pause"))
    wait_until(lambda: control.snapshot.state == "paused")
    steps = control.snapshot.steps
    control.send(Command("save"))
    wait_until(lambda: "Saved" in control.snapshot.notices[-1].text)
    assert last("run").progress["counts"]["steps"] == control.snapshot.steps == steps
    control.send(Command("resume"))
    wait_until(lambda: control.snapshot.steps > steps)
    control.send(Command("pause"))
    control.send(Command("stop"))
    assert outcome.result()["state"] == "stopped"
    assert last("run").progress["counts"]["steps"] == outcome.result()["steps"] > steps


def test_a_directory_with_a_run_or_a_trainer_is_refused(tiny_run):
    with pytest.raises(InputError, match="already holds a run"):
        walker_tui.train(TINY, run_dir=tiny_run)
    rival = RunDirectory(Path("busy"))
    with pytest.raises(InputError, match="in use by another trainer"):
        walker_tui.train(TINY, run_dir="busy")
    rival.close()


def test_a_bug_leaves_its_traceback_in_the_log(monkeypatch):
    monkeypatch.setattr(FusedTrainer, "iterate_many", lambda *_: 1 / 0)
    with pytest.raises(WalkerError, match=r"ZeroDivisionError.*train\.log"):
        walker_tui.train(TINY, run_dir="run")
    assert "Traceback" in Path("run/train.log").read_text()
