import json
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from threading import Event

import numpy as np
import optuna
import psutil
import pytest
import yaml
from helpers import COMMAND, POLE, ROOT, read_json, run_cli, wait_until

from walker_tui.cli import main
from walker_tui.config.request import make_request
from walker_tui.errors import ChildError, Diverged, EnvError, InputError, WalkerError
from walker_tui.experiments.batch import Batch, same_env
from walker_tui.experiments.faults import SettingsFault, classified
from walker_tui.experiments.plan import read_plan
from walker_tui.experiments.ranking import importances
from walker_tui.experiments.store import open_store
from walker_tui.experiments.sweep import Sweep
from walker_tui.runs.snapshot import Snapshot

LR = {"low": 1e-4, "high": 1e-2, "log": True}
GOALLESS = {"env": "CartPole-v1", "until": None}


def write_sweep(**document):
    Path("space.yaml").write_text(yaml.safe_dump({"set": POLE, "space": {"lr": LR}} | document))
    return Path("space.yaml")


def stored_trials(directory):
    return optuna.load_study(study_name="sweep", storage=f"sqlite:///{directory}/study.db").trials


class MadeUpRunner:
    """The score peaks at a rate of 1e-3, whatever the clip. Above 6e-3 a run diverges."""

    slots = 2

    def __init__(self):
        self.seeds = []

    def run(self, job, watch):
        config = job.request.config()
        self.seeds.append(config.seed)
        if config.lr > 6e-3:
            raise SettingsFault("loss is not finite")
        score = 500 - 200 * abs(np.log10(config.lr) + 3)
        history = {"steps": (0, 100), "training_return": (0, score)}
        is_stopped = watch(Snapshot("env", 1, steps=100, budget_used=1, history=history))
        summary = {"state": "stopped" if is_stopped else "finished", "best_score": score}
        return summary | {"steps": 100, "solved": False, "until_met": None} | GOALLESS


def sweep_with(runner, directory=Path("sweep")):
    plan = read_plan(Path("space.yaml"), {})
    with open_store(plan, directory) as store:
        sweep = Sweep(plan, store, Batch(runner, store.folder, Event(), same_env(plan.base)))
        sweep.run()
        with store.study() as study:
            return sweep, importances(study)


class UnluckyRunner(MadeUpRunner):
    """Something happens before each of its first runs."""

    slots = 1

    def __init__(self, *mishaps):
        super().__init__()
        self._mishaps = list(mishaps)

    def run(self, job, watch):
        mishap = self._mishaps.pop(0) if self._mishaps else None
        if isinstance(mishap, Exception):
            raise mishap
        return super().run(job, mishap or watch)


@pytest.fixture
def small_sweep():
    write_sweep(space={"lr": LR | {"high": 5e-3}}, trials=4, seeds=1, confirm_seeds=1, prune=False)


def states(directory="sweep"):
    return "".join(trial.state.name[0] for trial in stored_trials(directory))


def test_the_search_prunes_survives_divergence_and_finds_the_key_that_matters():
    space = {"lr": LR | {"high": 3e-2}, "clip": {"low": 0.1, "high": 0.3}}
    write_sweep(space=space, trials=24)
    runner, directory = MadeUpRunner(), Path("a 100% {odd}? name")
    sweep, shares = sweep_with(runner, directory)
    states = [standing.state for standing in sweep.standings]
    assert len(states) == 24 and set(states) == {"complete", "pruned", "failed"}
    assert runner.seeds.count(2) == states.count("complete")
    assert sorted(runner.seeds[-3:]) == [1002, 1003, 1004]
    best = make_request(directory / "best.yaml", {}).config()
    assert best.lr == pytest.approx(1e-3, rel=0.5) and best.env == POLE["env"]
    assert shares["lr"] > shares["clip"]


@pytest.mark.usefixtures("small_sweep")
@pytest.mark.parametrize(
    ("mishaps", "at_first"),
    [
        ([ChildError("killed")] * 2, "CCCC"),
        ([ChildError("killed")] * 3, "RCCC"),
        ([None, lambda _: True], "CRCC"),  # stopped from another terminal
        ([InputError("no such device")] * 9, "RRR"),
    ],
)
@pytest.mark.slow
def test_a_trial_that_is_cut_short_is_taken_up_again(mishaps, at_first):
    sweep, _ = sweep_with(UnluckyRunner(*mishaps))
    assert states() == at_first and len(sweep.unfinished) == at_first.count("R")
    values = [trial.params for trial in stored_trials("sweep")]
    sweep_with(MadeUpRunner())
    assert states() == "CCCC"
    assert [trial.params for trial in stored_trials("sweep")][: len(values)] == values


@pytest.mark.parametrize(
    ("error", "cause", "is_own"),
    [
        (WalkerError, Diverged, True),
        (EnvError, ZeroDivisionError, True),
        (InputError, ValueError, True),
        (EnvError, ChildError, False),
        (EnvError, MemoryError, False),
        (InputError, OSError, False),
        (WalkerError, KeyError, False),
    ],
)
def test_only_its_settings_are_held_against_a_trial(error, cause, is_own):
    failure = error("words")
    failure.__cause__ = cause()
    assert isinstance(classified(failure), SettingsFault) == is_own
    assert str(classified(failure)) == "words"


@pytest.mark.usefixtures("small_sweep")
def test_a_renamed_sweep_leaves_its_old_name_alone():
    def rename(_):
        Path("sweep").rename("moved")
        Path("sweep").mkdir()

    sweep_with(UnluckyRunner(None, rename))
    assert states("moved") == "CCCC" and Path("moved/best.yaml").exists()
    assert not any(Path("sweep").iterdir())


@pytest.mark.usefixtures("small_sweep")
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: b"words" * 999,
        lambda content: content[:8192] + bytes(len(content) - 8192),
        lambda content: content.replace(b'{"name"', b'["name"'),
    ],
)
def test_a_damaged_study_gets_one_line_and_is_left_as_it_is(damage, capsys):
    shutil.copytree(ROOT / "tests/fixtures/released/sweep", "sweep")
    Path("sweep/study.db").write_bytes(damaged := damage(Path("sweep/study.db").read_bytes()))
    assert main(["sweep", "space.yaml", "--run-dir=sweep"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "study.db" in line and Path("sweep/study.db").read_bytes() == damaged
    assert main(shlex.split(line.split("`")[1])[1:]) == 0


@pytest.mark.slow
def test_a_trial_outlasts_a_killed_worker_and_sigterm_to_every_process():
    write_sweep(set=POLE | {"steps": 10**9}, trials=1, seeds=1)
    command, run = [*COMMAND, "sweep", "space.yaml", "--run-dir=sweep"], "sweep/trial-000/seed-1"

    def trainer():
        stats = Path(run, "live_stats.json")
        return stats.exists() and read_json(stats)["steps"] and read_json(stats)["pid"]

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as sweep:
        psutil.Process(killed := wait_until(trainer)).kill()
        wait_until(lambda: trainer() not in (killed, 0))
        for process in psutil.Process(sweep.pid).children(recursive=True)[::-1]:
            process.terminate()
        sweep.terminate()
    assert (sweep.returncode, states()) == (128 + signal.SIGTERM, "R")
    assert "Resuming" in Path(run, "train.log").read_text()


@pytest.mark.exhaustive
def test_a_killed_sweep_goes_on_and_a_diverged_trial_only_fails():
    fixed = POLE | {"max_grad_norm": 1e30}
    write_sweep(set=fixed, space={"lr": [1.5e-3, 1e30]}, trials=5, seeds=1, confirm_seeds=1)
    directory = Path("runs/sweep-space")
    with subprocess.Popen([*COMMAND, "sweep", "space.yaml"], stdout=subprocess.DEVNULL) as first:
        wait_until((directory / "trial-001/seed-1/last.safetensors").exists)
        children = psutil.Process(first.pid).children(recursive=True)
        first.kill()
    wait_until(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))
    done = run_cli("sweep", "space.yaml")
    assert done.returncode == 0 and "Going on" in done.stdout and not done.stderr, done

    trials = stored_trials(directory)
    outcomes = {(json.loads(trial.params["lr"]), trial.state.name) for trial in trials}
    assert len(trials) == 5 and outcomes - {(1.5e-3, "PRUNED")} == {
        (1.5e-3, "COMPLETE"),
        (1e30, "FAIL"),
    }
    assert make_request(directory / "best.yaml", {}).config().lr == 1.5e-3
    write_sweep(set=fixed, space={"lr": [1.5e-3, 1]}, seeds=1)
    assert "another space.lr" in run_cli("sweep", "space.yaml").stderr


@pytest.mark.exhaustive
def test_a_sweep_on_a_full_disk_says_one_line_and_goes_on_later():
    flags = ["--rounds=1", "--steps=200k", "--only=sweep/fill_the_disk_for_good"]
    script = [sys.executable, ROOT / "scripts/torture.py", "mishaps", *flags]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.endswith(" 1 passed\n"), done


@pytest.mark.exhaustive
def test_a_cluster_finishes_a_sweep_though_a_node_is_killed():
    write_sweep(set=POLE | {"steps": "300k"}, trials=5, seeds=1, confirm_seeds=1, prune=False)
    script = [sys.executable, ROOT / "scripts/lose_a_node.py", "space.yaml", "sweep"]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 0 and "Killed the second node" in done.stdout, done

    trials, runs = stored_trials("sweep"), sorted(Path("sweep").glob("trial-*/seed-1"))
    summaries = [read_json(run / "summary.json") for run in runs]
    assert len(trials) == 5 and [t.value for t in trials] == [s["best_score"] for s in summaries]
    assert [summary["run_dir"] for summary in summaries] == [*map(str, runs)]
    assert main(["eval", str(runs[-1]), "--episodes=1"]) == 0
