"""Envs in worker processes."""

import pytest
from helpers import last

import walker_tui

pytestmark = pytest.mark.usefixtures("short_stock_tests")


@pytest.mark.slow
def test_workers_resume_with_new_episodes():
    settings = {"env": "toy_envs:Fragile-v0", "vector": "async", "compute_chain": "torch"}
    settings |= {"num_envs": 3, "update_interval": 96, "steps": 192}
    walker_tui.train(settings, run_dir="run")
    assert last("run").tensors["envs.episodes"].tolist() == [7, 7, 7]
    walker_tui.train(resume="run", env=settings["env"], steps=288)
    assert last("run").tensors["envs.episodes"].tolist() == [11, 11, 11]
