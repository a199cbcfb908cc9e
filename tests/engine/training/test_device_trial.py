"""The trial that a device must pass before it trains."""

import json
import os
from pathlib import Path

import pytest
from helpers import opened

from walker_tui.cl.choice import DeviceTrial, DeviceWish, best_of, forget_choices
from walker_tui.cl.device import Device
from walker_tui.cl.runtime import DeviceInfo, all_devices, list_devices
from walker_tui.engine.training.device_trial import (
    KNOWN_FILE,
    open_training_device,
    trial_values,
    updates_per_second,
)
from walker_tui.errors import DeviceError


def test_the_known_values_are_those_of_todays_kernels():
    """The other tests compare those kernels with Box2D and with torch."""
    known = json.loads(KNOWN_FILE.read_bytes())
    values = trial_values(opened(), known["config"])
    if os.environ.get("UPDATE_SNAPSHOTS"):
        KNOWN_FILE.write_text(json.dumps(known := known | {"values": values}) + "\n")
    for name, wanted in known["values"].items():
        assert values[name] == pytest.approx(wanted, abs=0.02 * max(map(abs, wanted))), name


def test_a_sound_device_passes(device):
    assert updates_per_second(device) > 0


@pytest.mark.slow
def test_a_gpus_shape_passes():
    assert updates_per_second(opened(0, 1)) > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (("level + design->start_heights[joint + 1]", "0.0f"), "observation|not finite"),
        (("2.0f * coefficient * error", "coefficient * error"), "gradient"),
    ],
)
def test_a_faulty_device_fails(plant_fault, fault, cause):
    plant_fault(*fault)
    with pytest.raises(DeviceError, match=cause):
        updates_per_second(Device(all_devices()[0]))


def test_a_device_that_failed_is_named_by_the_one_chosen_until_doctor_tries_again(monkeypatch):
    good, bad = list_devices()[0], DeviceInfo(9, "chip", "maker", "1", False, 2, 10**9)
    trials = [DeviceTrial(good, 1), DeviceTrial(bad, fault="wrong")]
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path.cwd()))
    monkeypatch.setattr("walker_tui.cl.choice._trials", lambda *_: trials)
    assert open_training_device(DeviceWish()).rivals_faults == "chip (maker): wrong"
    trials.pop()
    assert open_training_device(DeviceWish()).rivals_faults == "chip (maker): wrong"
    forget_choices()
    assert open_training_device(DeviceWish()).rivals_faults == ""


def test_the_quickest_update_wins_among_devices_that_pass():
    cpu, gpu = (DeviceInfo(n, "chip", "maker", "1", n == 0, 2, 10**9) for n in range(2))
    assert best_of([DeviceTrial(cpu, 200), DeviceTrial(gpu, 300)]) == gpu
    assert best_of([DeviceTrial(cpu, 200), DeviceTrial(gpu, 100)]) == cpu
    assert best_of([DeviceTrial(cpu, 200), DeviceTrial(gpu, fault="wrong")]) == cpu
