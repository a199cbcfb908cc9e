import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import POLE, TINY, control_for, last, read_json, read_rows, same_tensors

import walker_tui
from walker_tui.algorithms.ppo.fused_trainer import FusedTrainer
from walker_tui.cli import main
from walker_tui.config.request import Request
from walker_tui.engine.evaluation import device_scores
from walker_tui.engine.evaluation.stock_players import StockPlayers
from walker_tui.engine.run.plan import plan_run
from walker_tui.errors import InputError, Stopped
from walker_tui.runs.checkpoint import read_checkpoint
from walker_tui.runs.commands import Command
from walker_tui.runs.files import write_atomically

pytestmark = pytest.mark.usefixtures("short_stock_tests")


def stopped_run(monkeypatch, settings=TINY, commands=()):
    """Stops after two of its five updates."""
    control, iterate = control_for(settings), FusedTrainer.iterate_many

    def iterate_and_ask(trainer, number, shares):
        for command in [commands, [Command("stop")]][number]:
            control.send(command)
        return iterate(trainer, number, shares)

    with monkeypatch.context() as patch:
        patch.setattr(FusedTrainer, "iterate_many", iterate_and_ask)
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
    changes = [tuple(each.values()) for each in last(run).progress["changes"]]
    assert changes == [(2048, "clip", 0.2, 0.1), (4096, "lr", 1e-5, 1e-4)]
    log = (run / "train.log").read_text()
    assert "lr changed from 1e-05 to 0.0001" in log and "Not changed: lr" in log


def test_another_network_is_refused(run_copy):
    with pytest.raises(InputError, match="hidden cannot change"):
        walker_tui.train(resume=run_copy, hidden=32)


def test_a_larger_budget_sets_the_schedule_and_the_record_grows(run_copy):
    before = read_json(run_copy / "summary.json")
    after = walker_tui.train(resume=run_copy, steps=12_288)
    rates = [float(row["lr"]) for row in read_rows(run_copy / "progress.csv")]
    assert rates[-1] == pytest.approx(rates[0] / 6, rel=1e-4)
    assert after["changes"] == [{"steps": 10_240, "key": "steps", "before": 10_240, "now": 12_288}]
    assert after["validation_checks"] > before["validation_checks"]
    assert after["run_id"] == before["run_id"]


@pytest.mark.parametrize("source", ["", "best.safetensors"])
@pytest.mark.parametrize("change", [{}, {"steps": 2048}, {"lr": 0.1, "backend": "torch"}])
def test_a_finished_run_is_left_as_it_is(run_copy, source, change):
    before = contents(run_copy)
    summary = walker_tui.train(resume=run_copy / source, **change)
    assert summary == read_json(run_copy / "summary.json") | {"run_dir": str(run_copy)}
    assert contents(run_copy) == before and list(Path("runs").iterdir()) == [run_copy]


@pytest.mark.slow
def test_an_older_checkpoint_starts_a_new_run(monkeypatch, tiny_run):
    run = stopped_run(monkeypatch)
    older = shutil.copy(run / "last.safetensors", run / "old.safetensors")
    walker_tui.train(resume=run)
    before = contents(run)
    with pytest.raises(InputError, match=r"newer work in last\.safetensors"):
        walker_tui.train(resume=older, run_dir=run)
    fork = walker_tui.train(resume=older)
    assert contents(run) == before
    assert same_tensors(last(fork["run_dir"]).tensors, last(tiny_run).tensors)
    assert fork["run_id"] != read_json(run / "summary.json")["run_id"]


def test_best_starts_a_new_run_even_if_it_is_the_only_checkpoint(run_copy):
    for name in ("last", "previous"):
        (run_copy / f"{name}.safetensors").unlink()
    plan = plan_run(Request({}), None, run_copy / "best.safetensors")
    assert not plan.continues_in_place and "logs of later training" in plan.remark


def test_a_later_releases_checkpoint_is_not_taken_for_a_damaged_one(run_copy, monkeypatch):
    newer = last(run_copy)
    with monkeypatch.context() as patch:
        patch.setattr("walker_tui.runs.checkpoint.FORMAT_VERSION", 99)
        (run_copy / "last.safetensors").write_bytes(newer.to_bytes())
    with pytest.raises(InputError, match="needs a newer walker-tui"):
        plan_run(Request({}), None, run_copy)


def test_a_change_to_a_finished_run_is_kept_in_the_advice(run_copy, capsys):
    assert main(["train", "--no-ui", "--resume", str(run_copy), "--set", "gamma=0.9"]) == 0
    said = "".join(capsys.readouterr())
    assert "nothing was changed (gamma)" in said and "--set gamma=0.9" in said


@pytest.mark.parametrize(
    ("name", "progress", "work"),
    [
        ("last", {"run_id": "another"}, "of another run"),
        ("copied", {"run_id": "another"}, "of another run"),
        (
            "last",
            {"counts": {"steps": 1, "updates": 1, "episodes": 0}, "seconds": {}},
            "newer work",
        ),
    ],
)
def test_a_checkpoint_that_was_copied_in_replaces_nothing(run_copy, name, progress, work):
    own, file = last(run_copy), run_copy / f"{name}.safetensors"
    file.write_bytes(replace(own, progress=own.progress | progress).to_bytes())
    plan = plan_run(Request({}), None, file)
    assert not plan.continues_in_place and work in plan.remark


def test_a_save_between_the_plan_and_the_lock_is_noticed(run_copy):
    plan = plan_run(Request({}), None, run_copy)
    write_atomically(run_copy / "last.safetensors", b"newer")
    with pytest.raises(InputError, match="saved again meanwhile"):
        plan.claim_directory()


def test_a_checkpoint_without_its_optimiser_is_refused_before_anything_is_written(tiny_run):
    whole = last(tiny_run)
    tensors = {name: each for name, each in whole.tensors.items() if name != "adam.steps"}
    Path("part.safetensors").write_bytes(replace(whole, tensors=tensors).to_bytes())
    with pytest.raises(InputError, match=r"adam\.steps"):
        walker_tui.train(resume="part.safetensors")
    assert not Path("runs").exists()


@pytest.mark.slow
def test_a_stop_in_the_last_test_changes_nothing(monkeypatch):
    """The best candidate is not the last policy."""
    settings = POLE | {"num_envs": 32, "update_interval": 2048, "lr": 1e-5}
    monkeypatch.setattr(device_scores, "CANDIDATE_LEAST_STEPS", 0)
    monkeypatch.setattr(device_scores, "device_scores", lambda *given: [-given[-1]])
    unbroken = walker_tui.train(settings, run_dir="unbroken")
    with monkeypatch.context() as patch:
        patch.setattr(StockPlayers, "play", stop)
        assert walker_tui.train(settings, run_dir="run")["state"] == "stopped"
    assert walker_tui.train(resume="run")["best_steps"] == unbroken["best_steps"] == 12_288
    for name in ("best", "last"):
        ours, theirs = (
            read_checkpoint(Path(r, f"{name}.safetensors")) for r in ("run", "unbroken")
        )
        assert same_tensors(ours.tensors, theirs.tensors)


def test_a_stop_in_a_test_of_the_goal_changes_nothing(monkeypatch):
    settings = POLE | {"num_envs": 32, "update_interval": 2048, "until": 5}
    with monkeypatch.context() as patch:
        patch.setattr(StockPlayers, "play", stop)
        assert walker_tui.train(settings, run_dir="run")["steps"] == 2048
    summary = walker_tui.train(resume="run")
    assert (summary["steps"], summary["until_met"]) == (2048, True)


def stop(*_):
    raise Stopped


def contents(run):
    return {file.name: file.read_bytes() for file in run.iterdir() if file.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize(
    "change", [{"backend": "torch"}, {"env_backend": "gymnasium"}, {"num_envs": 16}]
)
def test_it_resumes_elsewhere_into_a_new_directory(tiny_run, change):
    summary = walker_tui.train(resume=tiny_run, steps=12_288, run_dir="fork", **change)
    assert (summary["steps"], summary["warnings"]) == (12_288, [])
    assert change.keys() <= {each["key"] for each in summary["changes"]}
    assert last("fork").tensors["adam.steps"] == last(tiny_run).tensors["adam.steps"] + 1
