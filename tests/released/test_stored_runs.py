"""Runs and a sweep that the first release wrote. record.py says how."""

import json
import shutil
from pathlib import Path

import numpy as np
import optuna
import pytest
from helpers import ROOT, last, read_json, read_rows, same_tensors

import walker_tui
from walker_tui.arrays import group
from walker_tui.cli import main
from walker_tui.config.request import flattened, make_request
from walker_tui.engine.data.frames import Frames
from walker_tui.engine.data.replay import ReplayBuffer
from walker_tui.envs.actions import Choices
from walker_tui.experiments.plan import read_plan
from walker_tui.experiments.store import open_store
from walker_tui.networks.description import Image
from walker_tui.runs.checkpoint import read_checkpoint
from walker_tui.runs.live import read_snapshot

pytestmark = pytest.mark.usefixtures("short_stock_tests")

STORED = ROOT / "tests/fixtures/released"
RUNS = ["connect-four", "laser", "rainbow"]
STEPS = 192


@pytest.fixture(autouse=True)
def stored(empty_directory):
    shutil.copytree(STORED, Path(), dirs_exist_ok=True)


def key_paths(document):
    """Of nested objects too, but not of those whose keys are data."""
    own = {key: value for key, value in document.items() if key != "bytes_by_purpose"}
    inner = ((key, value) for key, value in own.items() if isinstance(value, dict))
    return {*document, *(f"{key}.{path}" for key, value in inner for path in key_paths(value))}


def contains(whole, part):
    """Objects may have gained keys, at any depth."""
    if isinstance(part, dict):
        return all(contains(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


@pytest.mark.parametrize("name", RUNS)
def test_a_policy_acts_as_it_did(name):
    known, policy = read_json("actions.json")[name], walker_tui.load_policy(f"runs/{name}")
    actions, _ = policy.predict(np.array(known["observations"]), action_masks=known["masks"])
    assert actions == pytest.approx(np.array(known["actions"]), abs=1e-5)


@pytest.mark.parametrize("name", RUNS)
def test_the_config_file_gives_the_checkpoints_config(name):
    config = make_request(f"runs/{name}/config.yaml", {}).config().model_dump(mode="json")
    assert flattened(config).items() >= flattened(last(f"runs/{name}").config).items()


def test_the_run_list_and_compare_read_them(capsys):
    assert main([]) == 0
    rows = sorted(line.split() for line in capsys.readouterr().out.splitlines()[1:])
    assert [row[0] for row in rows] == RUNS
    assert all(str(STEPS) in row and "finished" in row for row in rows)
    for name in RUNS:
        assert main(["compare", f"runs/{name}", "--json"]) == 0
        (group,) = json.loads(capsys.readouterr().out)["groups"]
        assert group["iqm"] == read_json(f"runs/{name}/summary.json")["best_score"]


@pytest.mark.parametrize("name", RUNS)
def test_live_stats_are_read_without_loss(name):
    stats, snapshot = read_json(f"runs/{name}/live_stats.json"), read_snapshot(Path("runs", name))
    assert contains(json.loads(snapshot.to_json()), stats)
    assert snapshot.task_flags["has_laser"] == (name == "laser")


@pytest.mark.parametrize(
    "name", [pytest.param("connect-four", marks=pytest.mark.slow), "laser", "rainbow"]
)
@pytest.mark.slow
def test_a_run_resumes_in_place_and_its_files_keep_their_keys(name):
    run, before = Path("runs", name), STORED / "runs" / name
    walker_tui.train(resume=run)
    assert same_tensors(last(run).tensors, last(before).tensors)

    summary = walker_tui.train(resume=run, steps=2 * STEPS)
    assert (summary["steps"], summary["validation"], summary["warnings"]) == (
        2 * STEPS,
        "passed",
        [],
    )
    assert last(run).tensors["adam.steps"] > last(before).tensors["adam.steps"]
    assert summary["validation_checks"] > read_json(before / "summary.json")["validation_checks"]
    for file in ("summary.json", "live_stats.json"):
        assert key_paths(read_json(run / file)) >= key_paths(read_json(before / file))
    assert read_json(run / "live_stats.json")["has_laser"] == (name == "laser")
    for log in ("progress.csv", "training_log.csv"):
        earlier, rows = read_rows(before / log), read_rows(run / log)
        new_columns = dict.fromkeys(rows[0], "")
        assert rows[: len(earlier)] == [new_columns | row for row in earlier]
        assert int(rows[-1]["steps"]) > STEPS
        assert {key for key in earlier[-1] if earlier[-1][key]} <= {
            k for k in rows[-1] if rows[-1][k]
        }


def stored_trials():
    return optuna.load_study(study_name="sweep", storage="sqlite:///sweep/study.db").trials


def test_a_stored_study_still_fits_its_file():
    plan = read_plan(Path("space.yaml"), {})
    with open_store(plan, Path("sweep")) as store, store.study() as study:
        assert [trial.state.name for trial in study.trials] == ["COMPLETE", "RUNNING"]


@pytest.mark.slow
def test_an_unfinished_sweep_goes_on(capsys):
    finished, interrupted = stored_trials()
    assert main(["sweep", "space.yaml", "--run-dir=sweep"]) == 0
    assert "Going on" in capsys.readouterr().out
    trials = stored_trials()
    assert [trial.state.name for trial in trials] == ["COMPLETE"] * 3
    assert (trials[0].value, trials[1].params) == (finished.value, interrupted.params)
    assert "at step 64" in Path("sweep/trial-001/seed-1/train.log").read_text().split("Resuming")[1]
    assert make_request("sweep/best.yaml", {}).config().hidden == (4,)


@pytest.mark.parametrize("name", ["ppo", "rainbow"])
def test_a_policy_for_pictures_is_the_same_function_and_trains_on(name):
    """PPO had dense layers for them, and Rainbow's buffer held each picture whole."""
    file, env = f"pictures/{name}.safetensors", "toy_envs:Spot-v0"
    pictures = np.random.default_rng(0).integers(256, size=(3, 10, 12, 3))
    expected = np.exp(read_json("pictures/logits.json")[name])
    got = walker_tui.load_policy(file).probabilities(pictures)
    assert got == pytest.approx(expected / expected.sum(1, keepdims=True), rel=1e-4)

    assert main(["train", "--resume", file, "--env", env, "--steps=64", "--run-dir=more"]) == 0
    assert read_json("more/summary.json")["steps"] == 64
    if name == "rainbow":
        saved, buffer = (
            read_checkpoint(Path(file)).tensors,
            ReplayBuffer(24, 360, Choices(4), np.uint8, Frames(Image(1, 10, 12, 3))),
        )
        buffer.load(group("replay", saved))
        assert (buffer[np.arange(24)].observation == saved["replay.observation"]).all()
