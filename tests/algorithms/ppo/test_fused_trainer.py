"""Updates that the device concludes by itself, against those that the host concludes."""

import numpy as np
import pytest
from helpers import POLE, last, opened, read_rows, same_tensors
from ppo_helpers import OneAtATime, config_for

import walker_tui
from walker_tui.algorithms.ppo.building import build_trainer
from walker_tui.algorithms.ppo.fused_trainer import FusedTrainer
from walker_tui.algorithms.ppo.host_collector import Played
from walker_tui.algorithms.ppo.host_trainer import HostTrainer
from walker_tui.engine.training.resources import Resources
from walker_tui.errors import BackendFault
from walker_tui.host.making import describe

ADJUSTED = {"compensate_normaliser": True, "reward": {"normalise": True}, "max_log_std": -4}
CASES = {
    "walker": {},
    "adjusted walker": ADJUSTED | {"min_log_std": -5},
    "cartpole": ADJUSTED | {"env": "CartPole-v1", "activation": "tanh"},
    "raw cartpole": {"env": "CartPole-v1", "activation": "tanh", "normalise_observations": False},
}
SHARES = [0.2, 0.4, 0.6]
MANY_UPDATES = POLE | {"num_envs": 16, "update_interval": 64, "steps": 64 * 103, "until": 1000}


class AsOnTheHost(OneAtATime):
    def collect(self, weights, normaliser, number, shaping):
        episodes, normaliser = super().collect(normaliser, number, shaping)
        return Played(self._learner.get_rollout(), episodes, normaliser)


def fused(device, settings):
    sizes = {"num_envs": 20, "update_interval": 80, "env_backend": "opencl", "optimiser": "adam"}
    config = config_for(**sizes | settings)
    return build_trainer(config, Resources(config, describe(config.recipe()), "opencl", device))


@pytest.mark.parametrize(
    ("case", "lanes"),
    [*((case, None) for case in CASES), pytest.param("adjusted walker", 1, marks=pytest.mark.slow)],
)
@pytest.mark.slow
def test_the_kernel_concludes_an_update_as_the_host_does(device_index, case, lanes):
    device = opened(device_index, lanes)
    ours, parts = fused(device, CASES[case]), fused(device, CASES[case])
    parts._collector.__class__ = AsOnTheHost
    twin = HostTrainer(parts.config, parts.resources, parts.learner, parts._collector)
    for number, share in enumerate(SHARES):
        twin.load(ours.state())  # so that rounding does not build up
        got, wanted = ours.iterate(number, share), twin.iterate(number, share)
        assert got.metrics == pytest.approx(wanted.metrics, rel=1e-3, abs=1e-5, nan_ok=True)
        state = ours.state()
        assert state.keys() == twin.state().keys()
        for name, tensor in twin.state().items():
            assert state[name] == pytest.approx(tensor, rel=1e-3, abs=2e-5), name


@pytest.mark.parametrize("case", ["adjusted walker", "cartpole"])
def test_queueing_changes_no_bit(device, case):
    singly, together = fused(device, CASES[case]), fused(device, CASES[case])
    wanted = [singly.iterate(number, share) for number, share in enumerate(SHARES)]
    got = together.iterate_many(0, SHARES)
    assert same_tensors(together.state(), singly.state())
    for ours, theirs in zip(got, wanted, strict=True):
        np.testing.assert_equal((ours.metrics, ours.episodes), (theirs.metrics, theirs.episodes))
    assert max(together.prepare_check()().values()) < 1e-3


@pytest.mark.usefixtures("short_stock_tests")
@pytest.mark.slow
def test_a_run_that_queues_logs_every_update_and_keeps_its_budget(monkeypatch):
    iterate, sizes = FusedTrainer.iterate_many, set()

    def counted(trainer, number, shares):
        sizes.add(len(shares))
        return iterate(trainer, number, shares)

    monkeypatch.setattr(FusedTrainer, "iterate_many", counted)
    walker_tui.train(MANY_UPDATES, run_dir="queued")
    assert sizes >= {1, 2, 3, 4}
    monkeypatch.setattr("walker_tui.engine.run.state.QUEUED_SHARE", 0)
    walker_tui.train(MANY_UPDATES, run_dir="single")
    rows = read_rows("queued/progress.csv")
    assert [int(row["update"]) for row in rows] == [*range(1, 104)]
    assert same_tensors(last("queued").tensors, last("single").tensors)
    assert read_rows("queued/training_log.csv") == read_rows("single/training_log.csv")


@pytest.mark.usefixtures("short_stock_tests")
@pytest.mark.slow
def test_queued_updates_are_logged_in_order_of_time_wherever_the_process_is_held_up(monkeypatch):
    gaps = np.random.default_rng(0).choice([0.002, 0.05], p=[0.8, 0.2], size=100_000)
    monkeypatch.setattr("walker_tui.engine.clock.awake_seconds", iter(np.cumsum(gaps)).__next__)
    groups = []
    walker_tui.train(MANY_UPDATES, run_dir="queued", callback=groups.append)
    seconds = [float(row["seconds"]) for row in read_rows("queued/progress.csv")]
    assert len(groups) < len(seconds) == 103
    assert np.diff(seconds).min() > 0


def test_weights_that_are_not_finite_are_reported_and_crash_nothing(device):
    trainer = fused(device, {})
    trainer.model.set_weights({name: np.nan * each for name, each in trainer.weights.items()})
    with pytest.raises(BackendFault, match=r"not finite after update 1$"):
        trainer.iterate_many(0, SHARES)
