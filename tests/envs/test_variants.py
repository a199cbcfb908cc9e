import gymnasium
import numpy as np
import pytest
from helpers import on_device
from walker_tui.device_envs.walker import Walker

from walker_tui.cl.envs import SteppedEnvs
from walker_tui.envs import device_env


def test_a_variant_that_the_kernel_does_not_follow_stays_on_the_host():
    assert on_device("CartPole-v1") is not None
    assert on_device("CartPole-v1", "heavier") is None


@pytest.mark.first_runtime_in_ci
def test_the_walkers_kernel_serves_an_id_of_the_users_own(device, monkeypatch):
    monkeypatch.setattr(device_env, "_BY_TWIN", {})
    stock = gymnasium.spec("BipedalWalker-v3")
    spec = gymnasium.envs.registration.EnvSpec("MyWalker-v0", stock.entry_point)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)

    class Mine(Walker):
        twin = spec.id

    envs = SteppedEnvs(device, on_device(spec.id), 4, seed=1)
    envs.observe()
    assert envs.step(np.ones((4, 4))).info["metres"].all()
