import os
import shutil
import subprocess
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest
from helpers import COMMAND, ENDLESS, TINY, as_flags, control_for, read_json, wait_until

import walker_tui
from walker_tui.children import Children
from walker_tui.cl.device import Device
from walker_tui.cl.runtime import all_devices, list_devices
from walker_tui.engine.run.helpers import Helpers


def pytest_configure(config):
    # Compiled kernels are kept between test runs, but not in the user's own cache.
    os.environ["XDG_CACHE_HOME"] = str(config.cache.mkdir("user"))
    # Two test processes share the cores, so idle threads must sleep rather than spin.
    os.environ |= {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}
    # Vectorising across work-items nearly doubles PoCL's time to compile a GPU's shape.
    os.environ.setdefault("POCL_WORK_GROUP_METHOD", "loops")


def pytest_generate_tests(metafunc):
    """Kernel tests run on every device. With none, they run once and fail."""
    if "device_index" in metafunc.fixturenames:
        devices = list_devices()
        names = [f"{device.index}-{device.platform.split()[0]}" for device in devices]
        metafunc.parametrize("device_index", range(len(devices) or 1), ids=names or ["none"])


@cache
def opened(index, lanes):
    assert all_devices(), "no OpenCL device: see `walker-tui doctor`"
    return Device(all_devices()[index], lanes)


@pytest.fixture
def device(device_index):
    return opened(device_index, None)


@pytest.fixture
def scalar_device(device_index):
    """One lane to a work-item, as on a GPU."""
    return opened(device_index, 1)


@pytest.fixture(params=[None, 1], ids=["vectors", "scalars"])
def any_device(device_index, request):
    return opened(device_index, request.param)


@pytest.fixture(autouse=True)
def empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def validator_process():
    """One for all the runs in this process, since importing torch outlasts most of them."""
    with closing(Children(1)) as child, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Helpers, "torch_child", child)
        yield


@pytest.fixture
def short_stock_tests(monkeypatch):
    monkeypatch.setattr("walker_tui.engine.evaluation.evaluator.TEST_EPISODES", 2)


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A finished run, to be read and not changed."""
    directory = tmp_path_factory.mktemp("tiny") / "my rün"
    walker_tui.train(TINY, run_dir=directory)
    return directory


@pytest.fixture(scope="session")
def solved_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("solved")
    walker_tui.train({"seed": 11, "until": 300}, run_dir=directory)
    return directory


@pytest.fixture(scope="session")
def cartpole_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cartpole")
    walker_tui.train(env="CartPole-v1", until=475, run_dir=directory)
    return directory


@pytest.fixture
def run_copy(tiny_run):
    return shutil.copytree(tiny_run, Path("runs/copy"))


@pytest.fixture
def endless():
    """A run that is training in this process, in ./run."""
    control = control_for(ENDLESS)
    control.start()
    wait_until(lambda: control.snapshot.steps)
    yield control
    control.stop()


@pytest.fixture
def headless():
    """A run that is training in another process, in ./run."""
    command = [*COMMAND, "train", *as_flags(ENDLESS), "--run-dir=run"]
    stats = Path("run/live_stats.json")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as trainer:
        wait_until(lambda: stats.exists() and read_json(stats)["steps"])
        yield trainer
        trainer.kill()
