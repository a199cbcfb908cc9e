"""`train --seeds`."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import POLE, as_flags, last, read_json, run_cli, same_tensors

import walker_tui
from walker_tui.cli import main
from walker_tui.cli.seeds import parse_seeds, seeds_text
from walker_tui.machine import core_limits
from walker_tui.report import score_text


def test_seeds_may_be_listed_or_ranges():
    assert parse_seeds("3, 1-4,7..8") == [3, 1, 2, 4, 7, 8]
    assert seeds_text([3, 1, 2, 4, 7, 8]) == "3,1-2,4,7-8"


def test_each_seed_is_an_ordinary_run(seeds_run):
    directory, done = seeds_run
    assert (done.returncode, done.stderr) == (3, "") and "\x1b" not in done.stdout
    summaries = [read_json(directory / f"seed-{seed}/summary.json") for seed in (1, 2, 3)]
    assert [(each["seed"], each["validation"]) for each in summaries] == [
        (seed, "passed") for seed in (1, 2, 3)
    ]
    assert (
        score_text(np.mean([each["best_score"] for each in summaries]), POLE["env"]) in done.stdout
    )
    assert walker_tui.load_policy(directory / "seed-3").predict(np.zeros(4))[0] in (0, 1)


@pytest.mark.slow
def test_a_warm_worker_learns_what_a_fresh_process_does(seeds_run):
    one_core = core_limits(1)
    run_cli("train", *as_flags(POLE), "--seed=3", "--run-dir=alone", **one_core)
    assert same_tensors(last("alone").tensors, last(seeds_run[0] / "seed-3").tensors)


@pytest.mark.slow
def test_seeds_go_on_and_missing_ones_begin(seeds_run):
    shutil.copytree(seeds_run[0], "runs")
    more = 2 * POLE["steps"]
    assert main(["train", "--seeds=3,4", "--run-dir=runs"]) == 2
    main(["train", "--seeds=3,4", "--resume=runs", f"--steps={more}"])
    steps = [read_json(f"runs/seed-{seed}/summary.json")["steps"] for seed in (2, 3, 4)]
    assert steps == [POLE["steps"], more, more]


@pytest.mark.slow
@pytest.mark.parametrize("has_record", [True, False])
def test_a_changed_seed_changes_no_other(seeds_run, has_record):
    shutil.copytree(seeds_run[0], "runs")
    if not has_record:
        Path("runs/batch-1.yaml").write_text("[")
    first = last("runs/seed-2").config
    walker_tui.train(resume="runs/seed-1", lr=1e-5, steps=POLE["steps"] + 4096)
    assert main(["train", "--seeds=1,2,4", "--resume=runs"]) == 3
    assert last("runs/seed-1").config["lr"] == 1e-5
    assert last("runs/seed-2").config == first == last("runs/seed-4").config | {"seed": 2}
