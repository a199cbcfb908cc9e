"""Tiny envs whose right answers are known, on both learners."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box

from walker_tui.cl.choice import open_device
from walker_tui.cl.learner import DeviceLearner
from walker_tui.config.schema import Config
from walker_tui.engine.equipment import Equipment
from walker_tui.engine.host_collector import HostCollector
from walker_tui.engine.ppo import PPOTrainer
from walker_tui.engine.schedules import update_settings
from walker_tui.engine.torch_learner import TorchLearner
from walker_tui.envs.gymnasium_envs import GymnasiumEnvs
from walker_tui.envs.making import describe
from walker_tui.errors import WalkerError
from walker_tui.model.network import LOG_STD, Architecture
from walker_tui.model.normaliser import Normaliser
from walker_tui.model.recipe import EnvRecipe
from walker_tui.model.shaping import Shaping
from walker_tui.runs.snapshot import Platform

ENVS, STEPS, LIMIT = 4, 12, 5
ARCHITECTURE = Architecture(1, 1, (16,), "tanh")


class Scripted(gymnasium.Env):
    observation_space = Box(-np.inf, np.inf, (1,))
    action_space = Box(0.0, 4.0, (1,))

    def __init__(self, observation, reward):
        self._observation, self._reward = observation, reward
        self.total = 0

    def reset(self, *, seed=None, options=None):
        self.age = 0
        return np.float32([self._observation(self)]), {}

    def step(self, action):
        self.age, self.total, self.action = self.age + 1, self.total + 1, action[0]
        return np.float32([self._observation(self)]), self._reward(self), False, False, {}


class Rig:
    def __init__(self, backend, observation=lambda env: 0, pay=lambda env: 1, **settings):
        gymnasium.registry.pop("Scripted-v0", None)
        gymnasium.register("Scripted-v0", lambda: Scripted(observation, pay))
        usual = {"env": "Scripted-v0", "activation": "tanh", "reward": {"scale": 1}}
        self.config = Config(**usual | settings)
        facts = describe(self.config.recipe())
        if backend == "torch":
            self.learner = TorchLearner(ARCHITECTURE)
        else:
            self.learner = DeviceLearner(open_device(), ARCHITECTURE, STEPS, ENVS)
        accept = self.learner.accept
        self.learner.accept = lambda rollout: (setattr(self, "rollout", rollout), accept(rollout))
        envs = GymnasiumEnvs(facts.recipe, range(ENVS), 1, LIMIT)
        self.collector = HostCollector(self.learner, envs, facts.actions, STEPS, seed=1)
        platform = Platform(backend, "gymnasium", "any")
        self.trainer = PPOTrainer(
            self.config, Equipment(platform), facts, self.learner, self.collector
        )

    def collect(self):
        self.collector.collect(Normaliser.identity(1), 0, Shaping())
        return self.rollout

    def advantages(self):
        self.collect()
        settings = update_settings(self.config, 1.0)
        if isinstance(self.learner, TorchLearner):
            return self.learner.samples(settings)["advantage"].reshape(STEPS, ENVS).numpy()
        return self.learner.trial(settings, np.ones((STEPS, ENVS), bool)).advantages


both_learners = pytest.mark.parametrize("backend", ["opencl", "torch"])


@both_learners
def test_a_time_out_bootstraps(backend):
    rig = Rig(backend, gamma=0.9, lr=0.1, epochs_per_update=4)
    for number in range(150):
        rig.trainer.iterate(number, number / 150)
    assert rig.collect().value == pytest.approx(10, abs=0.2)


@pytest.mark.parametrize("size", [1e-4, 1e5])
def test_normalised_rewards_of_any_size_are_learned_alike(size):
    def pay(env):
        return -size * abs(env.action - 3)

    rig = Rig("opencl", pay=pay, reward={"scale": 1, "normalise": True}, gamma=0.5, lr=0.02)
    for number in range(150):
        rig.trainer.iterate(number, number / 150)
    assert rig.trainer.policy().predict([0])[0] == pytest.approx(3, abs=0.2)
    assert 0.3 < -rig.collect().value.mean() < 3


@both_learners
def test_a_reward_after_a_time_out_does_not_reach_back(backend):
    plain = Rig(backend).advantages()
    spiked = Rig(backend, pay=lambda env: 1e6 if env.total == LIMIT + 1 else 1).advantages()
    assert np.array_equal(spiked[:LIMIT], plain[:LIMIT])
    assert (spiked[LIMIT] > 1e5).all()


def test_no_sample_runs_from_one_episode_into_the_next():
    rig = Rig("torch", observation=lambda env: env.age)
    rollout = rig.collect()
    assert rollout.observation[:, 0, 0].round().tolist() == [0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 0, 1]
    assert rollout.carries_on[:, 0].tolist() == [1, 1, 1, 1, 0, 1, 1, 1, 1, 0, 1, 0]
    last_value = ARCHITECTURE.forward(rig.learner.weights(), "critic", np.float32([LIMIT]))
    assert rollout.tail_value[LIMIT - 1] == pytest.approx(last_value[0])


def test_only_the_env_sees_clipped_actions():
    rig = Rig("torch", pay=lambda env: env.action, initial_log_std=1.0)
    rollout, log_std = rig.collect(), rig.learner.weights()[LOG_STD]
    assert np.abs(rollout.action).max() > 2
    assert rollout.reward == pytest.approx(2 + 2 * rollout.action[..., 0].clip(-1, 1), abs=1e-6)
    density = np.exp(-0.5 * (rollout.action[..., 0] / np.e) ** 2 - log_std) / np.sqrt(2 * np.pi)
    assert np.exp(rollout.log_prob) == pytest.approx(density, rel=1e-4)


@pytest.mark.parametrize("what", ["observation", "reward"])
def test_one_nan_from_the_env_stops_with_its_cause(what):
    rig = Rig(
        "torch",
        **{what.replace("reward", "pay"): lambda env: np.nan if env.total == STEPS + 2 else 1},
    )
    rig.trainer.iterate(0, 0.0)
    before = rig.trainer.policy()
    with pytest.raises(WalkerError, match=f"the env returned an? {what} that is NaN"):
        rig.trainer.iterate(1, 0.0)
    assert rig.trainer.policy().normaliser is before.normaliser


def test_neighbouring_seeds_share_no_host_episodes():
    recipe = EnvRecipe("Pendulum-v1")
    starts = [GymnasiumEnvs(recipe, range(8), seed, None).observe() for seed in (1, 2)]
    assert len(np.unique(np.concatenate(starts), axis=0)) == 16


def test_the_normaliser_agrees_with_numpy():
    batches = np.random.default_rng(0).normal(100, 3, (5, 40, 2))
    normaliser = Normaliser.identity(2)
    for batch in batches:
        centred = batch - normaliser.mean
        normaliser = normaliser.updated(len(batch), centred.sum(0), (centred**2).sum(0))
    assert normaliser.mean == pytest.approx(batches.mean((0, 1)))
    assert normaliser.variance == pytest.approx(batches.var((0, 1)))
