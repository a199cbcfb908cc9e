"""A GPU's shape of PPO's kernels, and narrower vectors, on the runtimes at hand."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import TINY, last, opened
from ppo_helpers import CASES, NETWORK, collected, fresh_learner, named, settings_for

import walker_tui
from walker_tui.algorithms.ppo import PPO
from walker_tui.algorithms.ppo.data import ROLLOUT_FIELDS
from walker_tui.checks.learner import check_learner
from walker_tui.cl import device as device_module

MARKS = {3: (), 4: pytest.mark.exhaustive}
ONE_MINIBATCH = settings_for(1e-3, epochs_per_update=3, optimiser="muon")


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, marks=MARKS.get(n, pytest.mark.slow))
        for n, case in enumerate(CASES[1:-1], 1)
    ],
    ids=named,
)
def test_awkward_sizes_agree_with_torch(case):
    """On one runtime, since PoCL takes most of a minute to compile each."""
    finding = check_learner(opened(0, 1), PPO(), case)
    assert finding.passed, finding


@pytest.mark.slow
@pytest.mark.parametrize("case", [CASES[0], CASES[-1]], ids=named)
def test_every_runtime_agrees_with_torch(scalar_device, case):
    finding = check_learner(scalar_device, PPO(), case)
    assert finding.passed, finding


def updated(device, rollout):
    learner = fresh_learner(device, NETWORK, *rollout.reward.shape)
    learner.set_rollout(rollout)
    report = learner.update(ONE_MINIBATCH, np.random.default_rng(0))
    weights = learner.model.weights()
    return np.array([*report.losses, *np.concatenate([*weights.values()], axis=None)])


@pytest.mark.slow
def test_both_shapes_learn_alike_and_a_gpus_repeats_exactly(device, scalar_device):
    rollout = collected(device, 7, 70)[0].rollout.read()
    on_gpu = updated(scalar_device, rollout)
    assert on_gpu == pytest.approx(updated(device, rollout), abs=2e-4)
    assert np.array_equal(on_gpu, updated(scalar_device, rollout))


@pytest.mark.slow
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
    monkeypatch.setattr("walker_tui.cl.shape.GPU_FLOPS_PER_LAUNCH", 1e7)
    parts = train()
    for name in ROLLOUT_FIELDS:
        assert np.array_equal(getattr(whole[0], name), getattr(parts[0], name)), name
    assert whole[1] == parts[1] and whole[2].mean == pytest.approx(parts[2].mean, abs=1e-6)
    assert whole[3] == pytest.approx(parts[3], abs=2e-4) and parts[4] >= whole[4] + 6 + 3 * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "case"),
    [
        ({"lanes": 16, "tile_vectors": 1}, CASES[1]),  # AVX2 and NEON
        ({"lanes": 16, "tile_vectors": 1}, CASES[4]),  # wide enough for their tall tiles
        ({"lanes": 8, "tile_vectors": 2}, CASES[1]),
        ({"lanes": 4, "tile_vectors": 4, "groups": 7}, CASES[1]),
        ({"lanes": 1, "tile_vectors": 4, "group_size": 16, "groups": 5}, CASES[1]),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else named(value),
)
def test_other_widths_and_core_counts_agree_with_torch(changes, case, monkeypatch):
    device = opened(0, None)
    monkeypatch.setattr(device, "shape", replace(device.shape, **changes))
    finding = check_learner(device, PPO(), case)
    assert finding.passed, finding


@pytest.mark.slow
@pytest.mark.usefixtures("short_stock_tests")
def test_a_run_moves_from_a_cpus_shape_to_a_gpus(tiny_run):
    settings = {"steps": TINY["steps"] + 2048, "opencl": {"lanes": 1}}
    summary = walker_tui.train(resume=tiny_run, run_dir="run", **settings)
    assert (summary["validation"], summary["warnings"]) == ("passed", [])
    assert summary["device_score"] == pytest.approx(summary["best_score"], abs=20)
    assert last("run").tensors["adam.steps"] > last(tiny_run).tensors["adam.steps"]
