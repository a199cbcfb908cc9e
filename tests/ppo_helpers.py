"""PPO's parts on the walker, put together by hand."""

import numpy as np
from helpers import on_device

from walker_tui.algorithms.ppo.checks import cases_for
from walker_tui.algorithms.ppo.device_learner import DeviceLearner
from walker_tui.algorithms.ppo.fused_collector import FusedCollector
from walker_tui.algorithms.ppo.networks import actor_and_critic, initial_weights
from walker_tui.algorithms.ppo.trainer import update_settings
from walker_tui.cl.envs import ResidentEnvs
from walker_tui.config.request import checked, from_values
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
    """It has the method of a `Collector`, which updates the normaliser on the host."""

    def collect(self, normaliser, number, shaping):
        self.load(normaliser, 1.0)
        self.queue_rollout(0, number, shaping)
        by_block, steps = self._sums.read(), self._learner.rollout.steps * self.envs.count
        sums, squares = (by_block[name].sum(0, dtype=np.float64) for name in ("sum", "squares"))
        return self.episodes(1)[0], normaliser.updated(steps, sums, squares)


def collected(device, steps, envs, step_limit=1600):
    """A learner that holds a rollout, the episodes that ended, and the next normaliser."""
    learner, shaping = fresh_learner(device, NETWORK, steps, envs), WalkerShaping(0.5, fall=-7.0)
    collector = OneAtATime(learner, ResidentEnvs(device, WALKER, envs, 1, step_limit), shaping)
    return learner, *collector.collect(UNIT, 0, shaping)
