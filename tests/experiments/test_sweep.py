import json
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
from walker_tui.errors import WalkerError
from walker_tui.experiments.batch import Batch
from walker_tui.experiments.plan import read_plan
from walker_tui.experiments.ranking import importances
from walker_tui.experiments.store import open_study
from walker_tui.experiments.sweep import Sweep
from walker_tui.runs.snapshot import Snapshot

LR = {"low": 1e-4, "high": 1e-2, "log": True}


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
            raise WalkerError("loss is not finite")
        score = 500 - 200 * abs(np.log10(config.lr) + 3)
        history = {"steps": (0, 100), "training_return": (0, score)}
        is_stopped = watch(Snapshot("env", 1, steps=100, budget_used=1, history=history))
        summary = {"state": "stopped" if is_stopped else "finished", "best_score": score}
        return summary | {"steps": 100, "solved": False, "until_met": None}


def test_the_search_prunes_survives_divergence_and_finds_the_key_that_matters():
    space = {"lr": LR | {"high": 3e-2}, "clip": {"low": 0.1, "high": 0.3}}
    plan, runner = read_plan(write_sweep(space=space, trials=24), {}), MadeUpRunner()
    directory = Path("a 100% {odd}? name")
    with open_study(plan, directory) as study:
        sweep = Sweep(plan, study, Batch(runner, directory, Event()))
        sweep.run()
        shares = importances(study)
    states = [standing.state for standing in sweep.standings]
    assert len(states) == 24 and set(states) == {"complete", "pruned", "failed"}
    assert runner.seeds.count(2) == states.count("complete")
    assert sorted(runner.seeds[-3:]) == [1002, 1003, 1004]
    best = make_request(directory / "best.yaml", {}).config()
    assert best.lr == pytest.approx(1e-3, rel=0.5) and best.env == POLE["env"]
    assert shares["lr"] > shares["clip"]


@pytest.mark.slow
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


@pytest.mark.slow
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
