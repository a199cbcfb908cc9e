import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from helpers import COMMAND, ENDLESS, TINY, as_flags, control_for, opened, read_json, wait_until

import walker_tui
from walker_tui.children import RestartingChild
from walker_tui.cl import device as device_module
from walker_tui.cl.runtime import list_devices
from walker_tui.engine.run.helpers import Helpers


def pytest_configure(config):
    # Compiled kernels are kept between test runs, but not in the user's own cache.
    os.environ["XDG_CACHE_HOME"] = str(config.cache.mkdir("user"))
    os.environ["XDG_DATA_HOME"] = str(config.cache.mkdir("data"))  # where a run is rescued to
    # Two test processes share the cores, so idle threads must sleep rather than spin.
    os.environ |= {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}
    # Vectorising across work-items nearly doubles PoCL's time to compile a GPU's shape.
    os.environ.setdefault("POCL_WORK_GROUP_METHOD", "loops")


def pytest_generate_tests(metafunc):
    """Kernel tests run on every device. With none, they run once and fail.

    Compiling takes most of their time, so on all devices but the first they count as slow.
    """
    if "device_index" in metafunc.fixturenames:
        names = [f"{device.index}-{device.platform.split()[0]}" for device in list_devices()]
        indices = [
            pytest.param(index, id=name, marks=[pytest.mark.slow] if index else [])
            for index, name in enumerate(names or ["none"])
        ]
        metafunc.parametrize("device_index", indices)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A GPU's shape compiles slowly on the later runtimes, so there CI leaves it out."""
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        is_gpu = 1 in (given.get("any_device"), given.get("lanes"))
        if given.get("device_index") and (is_gpu or "scalar_device" in item.fixturenames):
            item.add_marker(pytest.mark.exhaustive)
        if given.get("device_index") and item.get_closest_marker("first_runtime_in_ci"):
            item.add_marker(pytest.mark.exhaustive)
        if item.get_closest_marker("exhaustive"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def device(device_index):
    return opened(device_index, None)


@pytest.fixture
def scalar_device(device_index):
    """One lane to a work-item, as on a GPU."""
    return opened(device_index, 1)


@pytest.fixture(
    params=[pytest.param(None, id="vectors"), pytest.param(1, id="scalars", marks=pytest.mark.slow)]
)
def any_device(device_index, request):
    return opened(device_index, request.param)


@pytest.fixture
def plant_fault(monkeypatch):
    """Replaces some text in the kernels that are built from now on. One of them must hold it."""
    unused = set()

    def plant(right, wrong):
        source = device_module.kernel_source
        unused.add(right)

        def faulty_source(file):
            if right in (text := source(file)):
                unused.discard(right)
            return text.replace(right, wrong)

        monkeypatch.setattr(device_module, "kernel_source", faulty_source)

    yield plant
    assert not unused, "no kernel that was built has this text"


@pytest.fixture(autouse=True)
def empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def validator_process():
    """One for all the runs in this process, since importing torch outlasts most of them."""
    with closing(RestartingChild()) as child, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Helpers, "torch_child", child)
        yield


@pytest.fixture
def short_stock_tests(monkeypatch):
    monkeypatch.setattr("walker_tui.engine.evaluation.evaluator.TEST_EPISODES", 2)


@pytest.fixture(scope="session")
def shared_run(tmp_path_factory):
    """Trains a run once for all the test processes. It is to be read, and not changed."""
    root = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        root = root.parent

    def train_once(name, settings):
        directory, finished = root / name, root / f"{name}.finished"
        with FileLock(root / f"{name}.lock"):
            if not finished.exists():
                shutil.rmtree(directory, ignore_errors=True)  # what a failed attempt left
                walker_tui.train(settings, run_dir=directory)
                finished.touch()
        return directory

    return train_once


@pytest.fixture(scope="session")
def tiny_run(shared_run):
    return shared_run("my rün", TINY)


@pytest.fixture(scope="session")
def solved_run(shared_run):
    return shared_run("solved", {"seed": 11, "until": 300})


@pytest.fixture(scope="session")
def cartpole_run(shared_run):
    return shared_run("cartpole", {"env": "CartPole-v1", "until": 475})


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
