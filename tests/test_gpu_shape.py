"""A GPU's shape of the kernels, and narrower vectors, on the runtimes at hand."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import opened
from helpers import TINY, last, on_device
from test_kernels import NETWORK, SHAPES, collected, fresh_state

import walker_tui
from walker_tui.cl import device as device_module
from walker_tui.cl.learner import DeviceLearner
from walker_tui.config.preset_files import preset
from walker_tui.config.request import Request
from walker_tui.config.schema import Config
from walker_tui.engine.build import Chain
from walker_tui.engine.control import Control
from walker_tui.engine.schedules import update_settings
from walker_tui.model.ppo import ROLLOUT_FIELDS
from walker_tui.study.learner_check import check_learner

ONE_MINIBATCH = update_settings(Config(epochs_per_update=3, optimiser="muon"), lr=1e-3)


def under_oclgrind(*arguments):
    script = Path(__file__).with_name("under_oclgrind.py")
    command = ["oclgrind", "--data-races", "--max-errors", "3", sys.executable, script, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("part", ["walker", "cartpole", "play", "layers"])
def test_oclgrind_finds_no_race_and_no_overrun(part):
    assert under_oclgrind(part).communicate() == ("True\n", "")


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("[1]);\n        meet();", "[1]);", "data race"),
        ("CREW == 1 || block < blocks", "true", "Invalid"),
    ],
)
def test_oclgrind_would_find_them(right, wrong, complaint):
    with under_oclgrind("cartpole", right, wrong) as process:
        has_complained = any(complaint in line for line in process.stderr)
        process.kill()
    assert has_complained


@pytest.mark.parametrize("shape", SHAPES[1:-1], ids=str)
def test_awkward_sizes_agree_with_torch(shape):
    """On one runtime, since PoCL takes most of a minute to compile each."""
    finding = check_learner(opened(0, 1), shape)
    assert finding.passed, finding


@pytest.mark.parametrize("shape", [SHAPES[0], SHAPES[-1]], ids=str)
def test_every_runtime_agrees_with_torch(scalar_device, shape):
    finding = check_learner(scalar_device, shape)
    assert finding.passed, finding


def updated(device, rollout):
    learner = DeviceLearner(device, NETWORK, *rollout.reward.shape)
    learner.load(fresh_state(NETWORK))
    learner.accept(rollout)
    report = learner.update(ONE_MINIBATCH, np.random.default_rng(0))
    return np.array([*report.losses, *np.concatenate([*learner.weights().values()], axis=None)])


def test_both_shapes_learn_alike_and_a_gpus_repeats_exactly(device, scalar_device):
    rollout = collected(device, 7, 70)[0].rollout.read()
    on_gpu = updated(scalar_device, rollout)
    assert on_gpu == pytest.approx(updated(device, rollout), abs=2e-4)
    assert np.array_equal(on_gpu, updated(scalar_device, rollout))


def test_short_launches_change_nothing(scalar_device, monkeypatch):
    launches, launch = [], device_module.Kernel.__call__
    monkeypatch.setattr(
        device_module.Kernel, "__call__", lambda *given: (launches.append(1), launch(*given))
    )

    def train():
        launches.clear()
        learner, episodes, normaliser = collected(scalar_device, 7, 70, step_limit=5)
        rollout = learner.rollout.read()
        return rollout, episodes, normaliser, updated(scalar_device, rollout), len(launches)

    whole = train()
    monkeypatch.setattr("walker_tui.cl.shape.GPU_FLOPS_A_LAUNCH", 1e7)
    parts = train()
    for name in ROLLOUT_FIELDS:
        assert np.array_equal(getattr(whole[0], name), getattr(parts[0], name)), name
    assert whole[1] == parts[1] and whole[2].mean == pytest.approx(parts[2].mean, abs=1e-6)
    assert whole[3] == pytest.approx(parts[3], abs=2e-4) and parts[4] >= whole[4] + 6 + 3 * 3


@pytest.mark.parametrize(
    ("changes", "shape"),
    [
        ({"lanes": 16, "tile_vectors": 1}, SHAPES[1]),  # AVX2 and NEON
        ({"lanes": 16, "tile_vectors": 1}, SHAPES[4]),  # wide enough for their tall tiles
        ({"lanes": 8, "tile_vectors": 2}, SHAPES[1]),
        ({"lanes": 4, "tile_vectors": 4, "crews": 7}, SHAPES[1]),
        ({"lanes": 1, "tile_vectors": 4, "crew": 16, "crews": 5}, SHAPES[1]),
    ],
    ids=str,
)
def test_other_widths_and_core_counts_agree_with_torch(changes, shape, monkeypatch):
    device = opened(0, None)
    monkeypatch.setattr(device, "shape", replace(device.shape, **changes))
    finding = check_learner(device, shape)
    assert finding.passed, finding


def test_a_gpu_gets_its_preset(monkeypatch):
    device = opened(0, 1)
    monkeypatch.setattr(device, "is_cpu", False)
    chain = Chain(Control(Request({})), on_device().facts, lambda *_: device)
    assert chain.first().config.num_envs == int(preset("gpu")["num_envs"].value) > 1000


@pytest.mark.usefixtures("short_stock_tests")
def test_a_run_moves_from_a_cpus_shape_to_a_gpus(tiny_run):
    settings = {"steps": TINY["steps"] + 2048, "opencl": {"lanes": 1}}
    summary = walker_tui.train(resume=tiny_run, run_dir="run", **settings)
    assert (summary["validation"], summary["warnings"]) == ("passed", [])
    assert summary["device_score"] == pytest.approx(summary["best_score"], abs=20)
    assert last("run").tensors["adam.steps"] > last(tiny_run).tensors["adam.steps"]
