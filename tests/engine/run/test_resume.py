import shutil
from pathlib import Path

import pytest
from helpers import TINY, control_for, last, read_json, read_rows, same_tensors
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import walker_tui
from walker_tui.algorithms.ppo.trainer import PPOTrainer
from walker_tui.engine.evaluation.stock_players import EpisodeResult
from walker_tui.errors import InputError
from walker_tui.runs.commands import Command

pytestmark = pytest.mark.usefixtures("short_stock_tests")


def stopped_run(monkeypatch, settings=TINY, commands=()):
    """Stops after two of its five updates."""
    control, iterate = control_for(settings), PPOTrainer.iterate

    def iterate_and_ask(trainer, number, budget_used):
        for command in [commands, [Command("stop")]][number]:
            control.send(command)
        return iterate(trainer, number, budget_used)

    with monkeypatch.context() as patch:
        patch.setattr(PPOTrainer, "iterate", iterate_and_ask)
        assert control.start().result()["steps"] == 4096
    return Path("run")


def test_a_resumed_run_ends_with_the_same_bits(tiny_run, monkeypatch):
    meddling = [Command(n) for n in ("pause", "save", "evaluate", "validate", "resume")]
    run = stopped_run(monkeypatch, commands=meddling)
    assert walker_tui.train(resume=run)["steps"] == 10_240
    assert same_tensors(last(run).tensors, last(tiny_run).tensors)
    assert read_rows(run / "training_log.csv") == read_rows(tiny_run / "training_log.csv")
    assert len(read_json(run / "live_stats.json")["history"]["steps"]) == 5


def test_a_live_change_is_kept_and_a_new_one_is_logged(monkeypatch):
    run = stopped_run(
        monkeypatch, commands=[Command("set", "clip", "0.1"), Command("set", "lr", "-1")]
    )
    walker_tui.train(resume=run, lr=1e-4)
    assert (last(run).config["clip"], last(run).config["lr"]) == (0.1, 1e-4)
    log = (run / "train.log").read_text()
    assert "lr changed from 1e-05 to 0.0001" in log and "Not changed: lr" in log


def test_another_network_is_refused(run_copy):
    with pytest.raises(InputError, match="hidden cannot change"):
        walker_tui.train(resume=run_copy, hidden=32)


def test_a_spent_budget_is_a_message_and_a_larger_one_sets_the_schedule(run_copy):
    assert walker_tui.train(resume=run_copy, steps=2048)["steps"] == 10_240
    assert "already met" in (run_copy / "train.log").read_text()
    walker_tui.train(resume=run_copy, steps=12_288)
    rates = [float(row["lr"]) for row in read_rows(run_copy / "progress.csv")]
    assert rates[-1] == pytest.approx(rates[0] / 6, rel=1e-4)


def test_an_older_checkpoint_rewinds_the_logs_and_keeps_the_best(monkeypatch):
    run = stopped_run(monkeypatch)
    shutil.copy(run / "last.safetensors", run / "old.safetensors")
    walker_tui.train(resume=run)
    best = (run / "best.safetensors").read_bytes()
    monkeypatch.setattr("walker_tui.engine.evaluation.stock_players.StockPlayers.play", falling)
    summary = walker_tui.train(resume=run / "old.safetensors", steps=8192)
    assert (run / "best.safetensors").read_bytes() == best and summary["best_score"] > -999
    steps = [int(row["steps"]) for row in read_rows(run / "progress.csv")]
    events = EventAccumulator(str(run)).Reload().Scalars("train/value_loss")
    assert steps == [event.step for event in events] == [2048, 4096, 6144, 8192]


def falling(players, policy, seeds, while_waiting):
    yield from (EpisodeResult(-999.0, 1, "fell", None) for _ in seeds)


@pytest.mark.slow
@pytest.mark.parametrize(
    "change", [{"backend": "torch"}, {"env_backend": "gymnasium"}, {"num_envs": 16}]
)
def test_it_resumes_elsewhere_into_a_new_directory(tiny_run, change):
    summary = walker_tui.train(resume=tiny_run, steps=12_288, run_dir="fork", **change)
    assert (summary["steps"], summary["warnings"]) == (12_288, [])
    assert last("fork").tensors["adam.steps"] == last(tiny_run).tensors["adam.steps"] + 1
