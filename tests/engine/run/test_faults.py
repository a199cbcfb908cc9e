"""Damaged files, full disks, renamed folders, killed children and failing devices."""

import os
import shutil
import signal
from pathlib import Path

import psutil
import pyopencl
import pytest
from helpers import POLE, TINY, last, read_json, read_rows, wait_until
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import walker_tui
from walker_tui.algorithms.ppo.device_learner import DeviceLearner
from walker_tui.algorithms.ppo.fused_trainer import FusedTrainer
from walker_tui.engine.evaluation.stock_players import StockPlayers
from walker_tui.engine.run.stock_tests import StockTests
from walker_tui.engine.validation.validator import LiveValidator
from walker_tui.errors import WalkerError
from walker_tui.runs.commands import MAILBOX, Command
from walker_tui.runs.folder import Folder

pytestmark = pytest.mark.usefixtures("short_stock_tests")


def fill_disk(patch):
    """For ./run alone."""

    def failing(method):
        def write(folder, *arguments, **options):
            if folder.path.name == "run":
                raise OSError(28, "No space left on device")
            method(folder, *arguments, **options)

        return write

    patch.setattr(Folder, "write", failing(Folder.write))
    patch.setattr(Folder, "append", failing(Folder.append))


def logged_steps(run):
    return [int(row["steps"]) for row in read_rows(Path(run, "progress.csv"))]


def test_a_damaged_last_gives_way_to_the_one_before(run_copy):
    file = run_copy / "last.safetensors"
    file.write_bytes(damaged := file.read_bytes()[:-9])
    (warning,) = walker_tui.train(resume=run_copy)["warnings"]
    assert "last.safetensors: cut short" in warning and "before it" in warning
    assert last(run_copy).progress["counts"]["steps"] == 10_240
    assert (run_copy / "last.safetensors.old-1").read_bytes() == damaged


@pytest.mark.slow
def test_logs_that_ran_ahead_of_the_checkpoint_are_cut_back(run_copy):
    saved = {name: name.read_bytes() for name in run_copy.glob("*.safetensors")}
    walker_tui.train(resume=run_copy, steps=14_336)
    for file, content in saved.items():
        file.write_bytes(content)
    walker_tui.train(resume=run_copy, steps=12_288)
    events = EventAccumulator(str(run_copy)).Reload().Scalars("train/value_loss")
    assert logged_steps(run_copy) == [e.step for e in events] == [*range(2048, 12_289, 2048)]


@pytest.mark.slow
def test_only_the_checkpoint_is_essential(run_copy):
    names = [
        "progress.csv",
        "training_log.csv",
        "live_stats.json",
        "config.yaml",
        "best.safetensors",
    ]
    for name in (*names, "summary.json", "train.log"):
        (run_copy / name).write_bytes(b"\xff\x00garbage\n12,3\n")
    (run_copy / MAILBOX).mkdir()
    (run_copy / MAILBOX / "1.json").write_text('["explode"]')
    summary = walker_tui.train(resume=run_copy, steps=12_288)
    assert (summary["steps"], summary["validation"]) == (12_288, "passed")
    for name in (*names, "1.json"):
        assert sum(name in warning for warning in summary["warnings"]) == 1, name
    assert logged_steps(run_copy) == [12_288]


def test_a_full_disk_warns_and_loses_nothing(endless, monkeypatch):
    with monkeypatch.context() as patch:
        fill_disk(patch)
        endless.send(Command("save"))
        wait_until(lambda: any("No space" in n.text for n in endless.snapshot.notices))
        steps = endless.snapshot.steps
        wait_until(lambda: endless.snapshot.steps > steps + 20_000)
    summary = endless.stop()
    assert len(summary["warnings"]) == 1
    assert logged_steps("run") == list(range(2048, summary["steps"] + 1, 2048))


def test_a_disk_that_is_full_at_the_end_sends_the_run_elsewhere(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(WalkerError, match="No space") as caught:
        fill_disk(patch)
        walker_tui.train(TINY, run_dir="run")
    rescued = shutil.move(str(caught.value).partition("saved in ")[2], "rescued")
    assert read_json("rescued/summary.json")["best_score"] is not None
    assert walker_tui.train(resume=rescued, steps=12_288)["run_dir"] == rescued
    assert logged_steps(rescued) == [*range(2048, 12_289, 2048)]


def test_a_deleted_run_is_rescued_with_all_its_files(run_copy, monkeypatch):
    best, iterate = (run_copy / "best.safetensors").read_bytes(), FusedTrainer.iterate_many

    def deleting(*arguments):
        shutil.rmtree(run_copy, ignore_errors=True)
        return iterate(*arguments)

    monkeypatch.setattr(FusedTrainer, "iterate_many", deleting)
    monkeypatch.setattr(StockTests, "at_the_end", lambda self: None)
    with pytest.raises(WalkerError, match="the whole run is saved in") as caught:
        walker_tui.train(resume=run_copy, steps=12_288)
    rescued = Path(shutil.move(str(caught.value).partition("saved in ")[2], "rescued"))
    assert (rescued / "best.safetensors").read_bytes() == best
    assert (rescued / "config.yaml").is_file()
    assert logged_steps(rescued) == [*range(2048, 12_289, 2048)]


def test_a_trainer_follows_its_folder_and_leaves_the_old_name_alone(endless):
    Path("run").rename("renamed")
    Path("run").mkdir()
    steps = endless.snapshot.steps
    wait_until(lambda: endless.snapshot.steps > steps)
    summary = endless.stop()
    assert list(Path("run").iterdir()) == [] and summary["warnings"] == []
    assert Path(summary["run_dir"]).samefile("renamed")
    assert last("renamed").progress["counts"]["steps"] == logged_steps("renamed")[-1] > steps


@pytest.mark.parametrize(("number", "warnings"), [(signal.SIGKILL, 1), (signal.SIGTERM, 0)])
@pytest.mark.slow
def test_a_test_outlives_a_signal_to_its_children(monkeypatch, number, warnings):
    play, earlier = StockPlayers.play, set(psutil.Process().children())
    monkeypatch.setattr("walker_tui.engine.evaluation.evaluator.TEST_EPISODES", 20)

    def play_and_signal(*arguments):
        episodes = play(*arguments)
        yield next(episodes)
        for child in set(psutil.Process().children()) - earlier:
            os.kill(child.pid, number)
        yield from episodes
        arguments[0].wait_until_envs_are_closed()  # a child that was idle is missed only then

    monkeypatch.setattr(StockPlayers, "play", play_and_signal)
    summary = walker_tui.train(POLE, run_dir="run")
    assert (summary["state"], summary["stock_scores"][0]["episodes"]) == ("finished", 20)
    assert len(summary["warnings"]) == warnings


@pytest.mark.slow
def test_an_opencl_error_moves_on_or_names_the_checkpoint(monkeypatch):
    def failing(learner, *_):
        pyopencl.Buffer(learner.model.device.context, pyopencl.mem_flags.READ_WRITE, 0)

    with monkeypatch.context() as patch:
        patch.setattr(DeviceLearner, "queue_update", failing)
        summary = walker_tui.train(TINY, device="0", run_dir="moved")
        with pytest.raises(WalkerError, match=r"INVALID_BUFFER_SIZE.*resume from run/last"):
            walker_tui.train(TINY, backend="opencl", device="0", run_dir="run")
    assert summary["backend"] == "torch" and "INVALID_BUFFER_SIZE" in summary["warnings"][0]

    later = walker_tui.train(resume="moved", steps=12_288)
    assert (later["warnings"], later["validation"]) == (summary["warnings"], "failed")
    backends = [
        (each["steps"], each["now"]) for each in later["changes"] if each["key"] == "backend"
    ]
    assert backends == [(0, "torch"), (10_240, "opencl")]


def test_a_mismatch_on_huge_weights_is_divergence(monkeypatch):
    """The first check passes, so that even the last validated state has such weights."""
    passes_within = LiveValidator.passes_within
    monkeypatch.setattr(LiveValidator, "passes_within", lambda self, _: passes_within(self, 100))
    monkeypatch.setattr(LiveValidator, "is_due", True)
    with pytest.raises(WalkerError, match="training diverged"):
        walker_tui.train(lr=0.5, steps="1M", run_dir="run")
    assert read_json("run/summary.json")["changes"] == []


@pytest.mark.parametrize("chain", ["opencl,torch", "torch"])
def test_divergence_is_not_blamed_on_the_backend(chain):
    with pytest.raises(WalkerError, match=r"diverged .* --config run/config.yaml --set lr=0.001$"):
        walker_tui.train(TINY, lr=1e30, mini_batch_size=256, compute_chain=chain, run_dir="run")
    summary = read_json("run/summary.json")
    assert summary["validation"] != "failed" and summary["changes"] == []
