from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from helpers import (
    wait_until,
)

import walker_tui
from walker_tui.engine.run.memory_watch import MemoryWatch
from walker_tui.errors import InputError

pytestmark = pytest.mark.usefixtures("short_stock_tests")


@pytest.mark.parametrize(
    ("key", "value"), [("update_interval", "100M"), ("hidden", [4096] * 16), ("num_envs", "1M")]
)
def test_a_config_that_cannot_fit_is_refused(key, value, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=4 * 10**9))
    with pytest.raises(InputError, match=rf"needs about [\d.]+GB, but only 4GB.*lower {key}"):
        walker_tui.train({key: value})
    assert list(Path().iterdir()) == []


def test_scarce_memory_warns_and_training_goes_on(endless, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**8))
    wait_until(lambda: any("Only 100MB" in notice.text for notice in endless.snapshot.notices))
    assert endless.stop()["state"] == "stopped"


def test_steady_growth_is_told_once_and_a_step_is_not():
    seconds, watch = tuple(range(200)), MemoryWatch()
    assert not watch.new_warning({"seconds": seconds, "process_mb": (250,) * 90 + (400,) * 110})
    leaking = {"seconds": seconds, "process_mb": tuple(range(250, 450))}
    assert "growing steadily" in watch.new_warning(leaking)
    assert not watch.new_warning(leaking)


def test_growth_counts_only_once_the_replay_buffer_is_full():
    growing = {"seconds": tuple(range(400)), "process_mb": tuple(range(250, 650))}
    assert not MemoryWatch().new_warning(growing | {"replay_size": tuple(range(400))})
    full_early = growing | {"replay_size": tuple(min(size, 200) for size in range(400))}
    assert "from 500 MB" in MemoryWatch().new_warning(full_early)
