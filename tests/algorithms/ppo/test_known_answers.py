"""Tiny envs whose right answers are known, on both of PPO's learners."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from helpers import opened
from ppo_helpers import config_for

from walker_tui.algorithms.ppo.device_learner import DeviceLearner
from walker_tui.algorithms.ppo.host_collector import HostCollector
from walker_tui.algorithms.ppo.host_trainer import HostTrainer
from walker_tui.algorithms.ppo.networks import actor_and_critic, critic_of
from walker_tui.algorithms.ppo.torch_learner import TorchLearner
from walker_tui.algorithms.ppo.trainer import update_settings
from walker_tui.engine.data.env_groups import LocalEnvs
from walker_tui.engine.training.resources import Resources
from walker_tui.envs.shaping import Shaping
from walker_tui.errors import WalkerError
from walker_tui.host.gymnasium_envs import GymnasiumEnvs
from walker_tui.host.making import describe
from walker_tui.networks.in_numpy import forward
from walker_tui.networks.in_torch import TorchModel
from walker_tui.networks.normaliser import Normaliser
from walker_tui.networks.policy_heads import LOG_STD

ENVS, STEPS, LIMIT = 4, 12, 5


class Scripted(gymnasium.Env):
    observation_space = spaces.Box(-np.inf, np.inf, (1,))
    action_space = spaces.Box(0.0, 4.0, (1,))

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
    """A trainer on a `Scripted` env, with its parts in reach."""

    def __init__(self, backend, observation=lambda env: 0, pay=lambda env: 1, **settings):
        gymnasium.registry.pop("Scripted-v0", None)
        gymnasium.register("Scripted-v0", lambda: Scripted(observation, pay))
        usual = {"env": "Scripted-v0", "hidden": [16], "activation": "tanh", "reward": {"scale": 1}}
        usual |= {"num_envs": ENVS, "update_interval": STEPS * ENVS}
        self.config = config = config_for(**usual | settings)
        facts = describe(config.recipe())
        self.architecture = actor_and_critic(facts, config)
        if backend == "torch":
            self.learner = TorchLearner(TorchModel(self.architecture))
        else:
            self.learner = DeviceLearner(opened(), self.architecture, STEPS, ENVS)
        envs = LocalEnvs(GymnasiumEnvs(facts.recipe, range(ENVS), 1, LIMIT))
        self.collector = HostCollector(config, self.architecture, envs, facts)
        resources = Resources(config, facts, backend)
        self.trainer = HostTrainer(config, resources, self.learner, self.collector)

    def train(self, updates=150):
        for number in range(updates):
            self.trainer.iterate(number, number / updates)

    def collect(self):
        played = self.collector.collect(
            self.learner.model.weights(), Normaliser.identity(1), 0, Shaping()
        )
        self.learner.set_rollout(played.rollout)
        return self.learner.get_rollout()

    def advantages(self):
        self.collect()
        every_sample = np.ones((STEPS, ENVS), bool)
        return self.learner.step_on(every_sample, update_settings(self.config, 1.0)).advantages


both_learners = pytest.mark.parametrize("backend", ["opencl", "torch"])


@both_learners
@pytest.mark.slow
def test_a_time_out_bootstraps(backend):
    rig = Rig(backend, gamma=0.9, lr=0.1, epochs_per_update=4)
    rig.train()
    assert rig.collect().value == pytest.approx(10, abs=0.2)  # from 0 to within 0.01, in ten seeds


@pytest.mark.parametrize("size", [1e-4, 1e5])
def test_normalised_rewards_of_any_size_are_learned_alike(size):
    def pay(env):
        return -size * abs(env.action - 3)

    rig = Rig("opencl", pay=pay, reward={"scale": 1, "normalise": True}, gamma=0.5, lr=0.02)
    rig.train()
    # Over ten seeds, the action goes from 2 to 2.99-3.06, and the value from 0 to about -1.05.
    assert rig.trainer.policy().predict([0])[0] == pytest.approx(3, abs=0.3)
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
    assert rollout.continues[:, 0].tolist() == [1, 1, 1, 1, 0, 1, 1, 1, 1, 0, 1, 0]
    critic, weights = critic_of(rig.architecture), rig.learner.model.weights()
    (last_value,) = forward(critic, weights, np.float32([LIMIT]))
    assert rollout.bootstrap_value[LIMIT - 1] == pytest.approx(last_value[0])


def test_only_the_env_sees_clipped_actions():
    rig = Rig("torch", pay=lambda env: env.action, initial_log_std=1.0)
    rollout, log_std = rig.collect(), rig.learner.model.weights()[LOG_STD]
    assert np.abs(rollout.action).max() > 2
    assert rollout.reward == pytest.approx(2 + 2 * rollout.action[..., 0].clip(-1, 1), abs=1e-6)
    density = np.exp(-0.5 * (rollout.action[..., 0] / np.e) ** 2 - log_std) / np.sqrt(2 * np.pi)
    assert np.exp(rollout.log_prob) == pytest.approx(density, rel=1e-4)


@pytest.mark.parametrize("what", ["observation", "reward"])
def test_one_nan_from_the_env_stops_with_its_cause(what):
    def one_nan(env):
        return np.nan if env.total == 3 * STEPS + 2 else 1  # after the trial of a new env

    rig = Rig("torch", **{what.replace("reward", "pay"): one_nan})
    rig.train(3)
    before = rig.trainer.policy()
    with pytest.raises(WalkerError, match=f"the env returned an? {what} that is NaN"):
        rig.trainer.iterate(3, 0.0)
    assert rig.trainer.policy().normaliser is before.normaliser


@pytest.mark.parametrize(("floor", "log_std"), [(-5, -1), (-1, -0.5)])
def test_noise_stays_under_its_ceiling_unless_the_floor_is_higher(floor, log_std):
    noise = {"initial_log_std": 0, "min_log_std": floor, "log_std_power": 1, "max_log_std": -4}
    rig = Rig("torch", entropy_coef=100, **noise)
    rig.trainer.iterate(0, 0.5)
    assert rig.learner.model.weights()[LOG_STD] == pytest.approx([log_std])
