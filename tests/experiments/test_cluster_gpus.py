"""Which runs reserve a GPU. Ray is replaced by a stand-in that notes what each task asks for."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from walker_tui.config.request import Request, from_values
from walker_tui.errors import InputError
from walker_tui.experiments.worker import Job

pytestmark = pytest.mark.slow  # for Ray's import
GPU_NODE, CPU_NODE = {"CPU": 2, "GPU": 1}, {"CPU": 2}


@pytest.mark.parametrize(
    ("nodes", "settings", "gpus"),
    [
        ([CPU_NODE, GPU_NODE], {}, 1),
        ([GPU_NODE], {"compute_chain": "torch"}, 1),  # for the physics
        ([GPU_NODE], {"compute_chain": "torch", "env_backend": "gymnasium"}, 0),
        ([GPU_NODE], {"compute_chain": "torch", "env": "Acrobot-v1"}, 0),
        ([GPU_NODE], {"device": "portable"}, 0),
        ([GPU_NODE], {"device": "absent"}, 0),
        ([CPU_NODE], {}, 0),
        ([CPU_NODE, GPU_NODE | {"CPU": 1}], {}, 0),  # it would wait for ever
    ],
)
def test_a_run_reserves_a_gpu_if_it_will_use_one(nodes, settings, gpus, monkeypatch):
    from walker_tui.experiments import cluster

    reserved, trials = [], []

    def choose_device(wish, _):
        wanted = wish.name
        trials.append(wanted)
        if wanted == "absent":
            raise InputError("no OpenCL device matches")
        return SimpleNamespace(is_cpu=wanted == "portable")

    def remote(num_gpus=0, **_):
        def train(*_):
            reserved.append(num_gpus)
            return cluster.TaskResult({}, InputError("it has been placed"))

        def mailbox():
            return SimpleNamespace(collect=SimpleNamespace(remote=lambda *_: None))

        stand_ins = {cluster._train: train, cluster.Mailbox: mailbox}
        return lambda function: SimpleNamespace(remote=stand_ins.get(function, function))

    ray = SimpleNamespace(
        nodes=lambda: [{"Alive": True, "Resources": node} for node in nodes],
        remote=remote,
        wait=lambda tasks, timeout: (tasks, []),
        get=lambda result: result,
    )
    monkeypatch.setattr(cluster, "ray", ray)
    monkeypatch.setattr(cluster, "_connect", lambda _: None)
    monkeypatch.setattr(cluster, "choose_device", choose_device)

    runner = cluster.RayRunner("auto", 2)
    for _ in range(2):
        with pytest.raises(InputError, match="placed"):
            runner.run(Job(Request(from_values(settings, "a test")), Path("run")), lambda _: False)
    assert reserved == [gpus, gpus] and len(trials) <= 1
