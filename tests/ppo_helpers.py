"""PPO's parts on the walker, put together by hand."""

import numpy as np
from helpers import on_device

from walker_tui.algorithms.ppo.checks import cases_for
from walker_tui.algorithms.ppo.device_learner import DeviceLearner
from walker_tui.algorithms.ppo.fused_collector import FusedCollector
from walker_tui.algorithms.ppo.host_collector import HostCollector
from walker_tui.algorithms.ppo.networks import actor_and_critic, initial_weights
from walker_tui.algorithms.ppo.trainer import update_settings
from walker_tui.cl.envs import ResidentEnvs
from walker_tui.config.request import checked, from_values
from walker_tui.engine.data.env_groups import LocalEnvs
from walker_tui.networks.normaliser import Normaliser
from walker_tui.networks.optimiser import ModelState
from walker_tui.tasks.walker.shaping import WalkerShaping


def config_for(**settings):
    return checked(from_values(settings, "a test"))


def settings_for(lr, **settings):
    return update_settings(config_for(**settings), lr)


def architecture_for(kind, **settings):
    return actor_and_critic(kind.facts, config_for(**settings))


WALKER = on_device()
CASES = cases_for(WALKER.facts)
NETWORK = architecture_for(WALKER)
UNIT = Normaliser.identity(24)


def named(case):
    return case.describe(case.config("ppo"))


def fresh_state(architecture):
    return ModelState.fresh(initial_weights(architecture, config_for(), np.random.default_rng(0)))


def fresh_learner(device, architecture, steps, envs):
    learner = DeviceLearner(device, architecture, steps, envs)
    learner.model.load(fresh_state(architecture))
    return learner


class OneAtATime(FusedCollector):
    """It collects one rollout, and updates the normaliser on the host."""

    def collect(self, normaliser, number, shaping):
        self.load(normaliser, 1.0)
        self.queue_rollout(0, number, shaping)
        by_block, steps = self._sums.read(), self._learner.rollout.steps * self.envs.count
        sums, squares = (by_block[name].sum(0, dtype=np.float64) for name in ("sum", "squares"))
        return self.episodes(1)[0], normaliser.updated(steps, sums, squares)


class FromTheHost:
    """The same method, for walkers that the host steps."""

    def __init__(self, learner, walkers, limit=None):
        steps, envs = learner.rollout.steps, learner.rollout.envs
        config = config_for(num_envs=envs, update_interval=steps * envs)
        self._learner = learner
        self._collector = HostCollector(config, NETWORK, LocalEnvs(walkers), WALKER.facts, limit)

    def collect(self, normaliser, number, shaping):
        played = self._collector.collect(self._learner.model.weights(), normaliser, number, shaping)
        self._learner.set_rollout(played.rollout)


def collected(device, steps, envs, step_limit=1600):
    """A learner that holds a rollout, the episodes that ended, and the next normaliser."""
    learner, shaping = fresh_learner(device, NETWORK, steps, envs), WalkerShaping(0.5, fall=-7.0)
    collector = OneAtATime(learner, ResidentEnvs(device, WALKER, envs, 1, step_limit), shaping)
    return learner, *collector.collect(UNIT, 0, shaping)
