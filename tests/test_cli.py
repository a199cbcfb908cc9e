import json
import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from helpers import COMMAND, ENDLESS, PATIENCE_SECONDS, TINY, as_flags, read_json, run_cli

from walker_tui.cl.runtime import list_devices
from walker_tui.cli import main
from walker_tui.runs.checkpoint import read_checkpoint


@pytest.fixture
def no_opencl(tmp_path_factory):
    empty = tmp_path_factory.mktemp("vendors")
    return {"OCL_ICD_VENDORS": str(empty), "OCL_ICD_FILENAMES": str(empty / "none.so")}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --set gama=1", "nearest is gamma"),
        ("train --set lr", "KEY=VALUE"),
        ("train --steps lots", "--steps"),
        ("train --backend cuda", "'opencl'"),
        ("train --config gone.yaml", "gone.yaml"),
        ("train --env NoSuch-v0", "NoSuch"),
        ("train --env Pendulum-v1 --set env_backend=opencl", "only BipedalWalker-v3"),
        ("train --env no_such_module:Env-v0", "no_such_module"),
        ("train --env CartPole-v1 --set env_kwargs.wheels=4", "wheels"),
        ("train --device nothing-like-it", "no OpenCL device matches"),
        ("train --fast", "--fast"),
        ("trian", "trian"),
        ("eval gone", "no such file or run"),
        ("eval gone --episodes 0", "--episodes"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(arguments, cause, capsys):
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert list(Path().iterdir()) == []


def test_piped_output_is_plain_and_a_missed_goal_is_status_3():
    Path("config.yaml").write_text("seed: 5")
    done = run_cli("train", *as_flags(TINY), "--until", "300")
    assert (done.returncode, done.stderr) == (3, "")
    assert "./config.yaml" in done.stdout and "Stock score" in done.stdout
    assert "\x1b" not in done.stdout
    (run,) = Path("runs").iterdir()
    assert read_json(run / "summary.json")["seed"] == 5


def test_without_opencl_the_default_chain_falls_back_and_says_so(no_opencl):
    done = run_cli(
        "train", "--steps", "1", "--set=update_interval=64", "--run-dir=run", **no_opencl
    )
    assert done.returncode == 0
    assert "Falling back to torch" in done.stderr and "install" in done.stderr
    assert read_json("run/summary.json")["env_backend"] == "gymnasium"


def test_without_opencl_an_explicit_choice_fails(no_opencl):
    done = run_cli("train", "--backend", "opencl", **no_opencl)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "no OpenCL device" in done.stderr
    assert list(Path().iterdir()) == []


def test_doctor(no_opencl):
    report = json.loads(run_cli("doctor", "--json").stdout)
    assert len(report["devices"]) == len(list_devices())
    assert report["devices"][report["chosen"]]["gflops"] > 0
    done = run_cli("doctor", **no_opencl)
    assert done.returncode == 1 and "install" in done.stdout


def test_check():
    done = run_cli("check", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"]) == (0, True)
    assert len({check["section"] for check in report["checks"]}) == 4


def test_eval_repeats_for_a_seed(tiny_run):
    def scores(seed):
        done = run_cli("eval", tiny_run, "--episodes", 3, "--seed", seed, "--json")
        return json.loads(done.stdout)["scores"]

    first, second = scores(7), scores(8)
    assert first[1:] == second[:2] and len(set(first)) == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_saves_and_leaves_no_child(number, device_index):
    command = [*COMMAND, "train", *as_flags(ENDLESS), "--run-dir=run", f"--device={device_index}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as trainer:
        assert any("steps/s" in line for line in trainer.stdout)
        children = psutil.Process(trainer.pid).children()
        os.killpg(trainer.pid, number)
        _, errors = trainer.communicate(timeout=PATIENCE_SECONDS)
    assert (trainer.returncode, errors) == (128 + number, "")
    assert children and not any(child.is_running() for child in children)
    saved = read_checkpoint(Path("run/last.safetensors")).progress["counts"]["steps"]
    assert saved == read_json("run/summary.json")["steps"] > 0
