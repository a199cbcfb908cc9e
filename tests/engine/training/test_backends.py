"""The choice of a backend, and of the presets that go with it."""

import pytest
from helpers import on_device, opened

from walker_tui.cl.device import Device
from walker_tui.cl.runtime import all_devices
from walker_tui.cli import main
from walker_tui.config.preset_files import preset
from walker_tui.config.request import Request
from walker_tui.engine.training.backends import BackendChain
from walker_tui.errors import DeviceError


@pytest.mark.slow
def test_a_gpu_gets_its_preset(monkeypatch):
    device = opened(0, 1)
    monkeypatch.setattr(device, "is_cpu", False)
    chain = BackendChain(Request({}), on_device().facts, lambda *_: device)
    assert chain.first().config.num_envs == int(preset("gpu")["num_envs"].value) > 1000


def test_continuous_actions_are_refused_by_name(capsys):
    assert main(["train", "--set=algorithm=rainbow"]) == 2
    assert "BipedalWalker-v3 has 4 continuous actions" in capsys.readouterr().err


def test_a_device_that_cannot_build_gives_way_to_the_next():
    def refuse(*_):
        raise DeviceError("no compiler")

    broken = Device(all_devices()[0])
    broken.index, broken.build = 99, refuse
    chain = BackendChain(
        Request({}), on_device().facts, lambda wish: opened() if wish.passed_over else broken
    )
    resources = chain.first().resources
    assert (resources.backend, resources.device) == ("opencl", opened())
    assert str(chain.first_failure) == "no compiler"
