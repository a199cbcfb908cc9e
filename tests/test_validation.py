"""Faults are put into the kernels' own source, and must be caught as training runs."""

from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, read_json, read_rows

import walker_tui
from walker_tui.cl import device as device_module
from walker_tui.cl.learner import DeviceLearner
from walker_tui.engine.validation import relative_error
from walker_tui.engine.validator import LiveValidator
from walker_tui.errors import WalkerError
from walker_tui.model.network import Architecture
from walker_tui.runs.checkpoint import read_checkpoint
from walker_tui.study.learner_check import Shape, check_learner

WRONG_GRADIENT = ("sum = slope_before(", "sum = 0.98f * slope_before(")
NAN_GRADIENT = ("2.0f * vf_coef * error", "NAN")

pytestmark = pytest.mark.usefixtures("short_stock_tests")


@pytest.fixture
def spoil(monkeypatch):
    def spoil(right, wrong):
        source = device_module.kernel_source
        monkeypatch.setattr(
            device_module, "kernel_source", lambda f: source(f).replace(right, wrong)
        )

    return spoil


@pytest.mark.parametrize(
    ("fault", "quantity"),
    [
        (WRONG_GRADIENT, "gradient of"),
        (("- objective.entropy_coef", "+ objective.entropy_coef"), "gradient of log_std"),
        (("next_value + lam * advantage", "next_value + advantage"), ""),
        (
            ("KL] += ratio - 1.0f", "KL] += ratio - 0.99f"),
            "approx kl",
        ),
        (("square * square_scale", "square"), "step of"),
        (("round < MUON_ROUNDS", "round < 2"), "step of"),
    ],
)
def test_the_comparison_names_a_wrong_stage(device, spoil, fault, quantity):
    spoil(*fault)
    finding = check_learner(device, Shape(Architecture(7, 3, (16, 16), "tanh"), 5, 13))
    assert not finding.passed
    assert f"worst: {quantity}" in finding.name


@pytest.mark.parametrize(
    "fault", [("(log_prob + entropy)", "log_prob"), ("1u << a % 32", "1u << a % 16")]
)
def test_the_comparison_covers_choices_and_their_masks(device, spoil, fault):
    spoil(*fault)
    network = Architecture(7, 40, (16,), "tanh", "categorical")
    assert not check_learner(device, Shape(network, 5, 13)).passed


def test_the_layers_backend_is_validated_too(spoil):
    spoil("output <= 0.0f", "output <= 0.1f")
    summary = walker_tui.train(TINY, compute_chain="layers,torch", run_dir="run")
    assert (summary["backend"], summary["validation"]) == ("torch", "failed")


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite_never_passes(bad):
    assert relative_error([bad], [1.0], 1.0) == relative_error([bad], [bad], 1.0) == np.inf


@pytest.mark.parametrize(
    ("fault", "cause"), [(WRONG_GRADIENT, "differs from torch"), (NAN_GRADIENT, "not finite")]
)
def test_training_goes_on_in_torch(spoil, fault, cause):
    spoil(*fault)
    summary = walker_tui.train(TINY, run_dir="run")
    assert (summary["backend"], summary["validation"]) == ("torch", "failed")
    (warning,) = summary["warnings"]
    assert cause in warning and "from step 0" in warning
    assert warning in Path("run/train.log").read_text()
    assert [int(row["update"]) for row in read_rows("run/progress.csv")] == [1, 2, 3, 4, 5]


def test_with_no_next_backend_it_saves_and_fails(spoil):
    spoil(*NAN_GRADIENT)
    with pytest.raises(WalkerError, match=r"not finite.*no other.*last\.safetensors"):
        walker_tui.train(TINY, backend="opencl", run_dir="run")
    tensors = read_checkpoint(Path("run/last.safetensors")).tensors
    assert all(np.isfinite(tensor).all() for tensor in tensors.values())
    assert read_json("run/summary.json")["validation"] == "failed"


def test_a_late_fault_returns_to_the_last_validated_state(monkeypatch):
    update, passes_within = DeviceLearner.update, LiveValidator.passes_within
    calls = []

    def failing_update(learner, *arguments):
        calls.append(None)
        if len(calls) == 4:
            learner.parameters.write(np.full(learner.parameters.shape, np.nan, np.float32))
        return update(learner, *arguments)

    monkeypatch.setattr(DeviceLearner, "update", failing_update)
    monkeypatch.setattr(LiveValidator, "passes_within", lambda self, _: passes_within(self, 100))
    monkeypatch.setattr("walker_tui.engine.validator.PERIOD_SECONDS", 1e6)
    summary = walker_tui.train(TINY, run_dir="run")
    assert "from step 2,048" in summary["warnings"][0]
    assert [int(row["update"]) for row in read_rows("run/progress.csv")] == [1, 2, 3, 4, 5]
    episodes = [int(row["episode"]) for row in read_rows("run/training_log.csv")]
    assert episodes == list(range(1, summary["episodes"] + 1))
