"""A fault in the kernels is caught as training runs, and the next backend takes over."""

from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import read_json, read_rows

import walker_tui
from walker_tui.algorithms.ppo.device_learner import DeviceLearner
from walker_tui.cl.runtime import list_devices
from walker_tui.engine.validation.comparison import relative_error
from walker_tui.engine.validation.validator import LiveValidator
from walker_tui.errors import WalkerError
from walker_tui.runs.checkpoint import read_checkpoint

pytestmark = pytest.mark.usefixtures("short_stock_tests")


WRONG_GRADIENT = ("sum = activation_gradient(", "sum = 0.98f * activation_gradient(")
NAN_GRADIENT = ("2.0f * coefficient * error", "NAN")
# On CartPole, since a fault in a shared file has the env's kernel compiled again too.
BRIEF = {"env": "CartPole-v1", "num_envs": 32, "update_interval": 2048, "steps": 10_240, "lr": 1e-5}
# Normalised rewards start the critic at zero, where the first gradients are too small to compare.
BRIEF |= {"reward.normalise": False}
BRIEF |= {"device": "0"}  # else each other device is tried before the next backend


@pytest.mark.slow
def test_the_layers_backend_is_validated_too(plant_fault):
    plant_fault("output <= 0.0f", "output <= 0.1f")
    summary = walker_tui.train(
        BRIEF, activation="relu", compute_chain="layers,torch", run_dir="run"
    )
    assert (summary["backend"], summary["validation"]) == ("torch", "failed")


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite_never_passes(bad):
    assert relative_error([bad], [1.0], 1.0) == relative_error([bad], [bad], 1.0) == np.inf


@pytest.mark.parametrize(
    ("fault", "cause"), [(WRONG_GRADIENT, "differs from torch"), (NAN_GRADIENT, "not finite")]
)
@pytest.mark.slow
def test_training_goes_on_in_torch(plant_fault, fault, cause):
    plant_fault(*fault)
    summary = walker_tui.train(BRIEF, run_dir="run")
    assert (summary["backend"], summary["validation"]) == ("torch", "failed")
    (warning,) = summary["warnings"]
    assert cause in warning and "from step 0" in warning
    assert warning in Path("run/train.log").read_text()
    assert [int(row["update"]) for row in read_rows("run/progress.csv")] == [1, 2, 3, 4, 5]


def test_a_high_learning_rate_does_not_excuse_a_wrong_kernel(plant_fault):
    plant_fault(*NAN_GRADIENT)
    summary = walker_tui.train(BRIEF, lr=0.05)
    assert (summary["backend"], summary["validation"]) == ("torch", "failed")


def test_with_no_next_backend_it_saves_and_fails(plant_fault):
    plant_fault(*NAN_GRADIENT)
    with pytest.raises(WalkerError, match=r"not finite.*no other.*last\.safetensors"):
        walker_tui.train(BRIEF, backend="opencl", run_dir="run")
    tensors = read_checkpoint(Path("run/last.safetensors")).tensors
    assert all(np.isfinite(tensor).all() for tensor in tensors.values())
    assert read_json("run/summary.json")["validation"] == "failed"


def test_a_late_fault_returns_to_the_last_validated_state(monkeypatch):
    update, passes_within = DeviceLearner.queue_update, LiveValidator.passes_within
    calls = []

    def failing_update(learner, *arguments):
        calls.append(None)
        if len(calls) == 4:
            learner.model.parameters.write(
                np.full(learner.model.parameters.shape, np.nan, np.float32)
            )
        return update(learner, *arguments)

    monkeypatch.setattr(DeviceLearner, "queue_update", failing_update)
    monkeypatch.setattr(LiveValidator, "passes_within", lambda self, _: passes_within(self, 100))
    monkeypatch.setattr("walker_tui.engine.validation.validator.PERIOD_SECONDS", 1e6)
    summary = walker_tui.train(BRIEF, run_dir="run")
    assert "from step 2,048" in summary["warnings"][0]
    assert [int(row["update"]) for row in read_rows("run/progress.csv")] == [1, 2, 3, 4, 5]
    episodes = [int(row["episode"]) for row in read_rows("run/training_log.csv")]
    assert episodes == list(range(1, summary["episodes"] + 1))


@pytest.mark.slow
@pytest.mark.skipif(len(list_devices()) < 2, reason="needs a second OpenCL device")
def test_the_next_device_takes_over_before_a_slower_backend(monkeypatch):
    update, devices = DeviceLearner.queue_update, []

    def wrong_on_the_first(learner, *arguments):
        model = learner.model
        devices.append(model.device.name)
        if devices[0] == devices[-1]:
            model.parameters.write(np.full(model.parameters.shape, np.nan, np.float32))
        update(learner, *arguments)

    monkeypatch.setattr(DeviceLearner, "queue_update", wrong_on_the_first)
    summary = walker_tui.train(BRIEF | {"device": None}, run_dir="run")
    assert (summary["backend"], summary["validation"]) == ("opencl", "failed")
    assert summary["device"] == devices[-1] != devices[0] and summary["validation_checks"]
    assert f"Continuing on {devices[-1]} from step 0" in summary["warnings"][0]


def test_a_check_is_held_back_for_the_head_start_or_until_it_is_waited_for():
    sent, verdict = [], Future()
    verdict.set_result(({"loss": 0.0}, 0.0))
    child = SimpleNamespace(submit=lambda *call: sent.append(call) or verdict)
    validator = LiveValidator(child, print, head_start=1e6)
    assert validator.start_if_due(SimpleNamespace(prepare_check=lambda: dict))
    assert not validator.passes_within(0.0) and validator.is_busy and sent == []
    assert validator.passes_within(0.1) and validator.status.checks == 1
