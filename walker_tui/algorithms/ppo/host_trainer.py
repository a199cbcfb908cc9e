"""PPO with the host in the loop: it adjusts the networks after each update."""

import math
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.algorithms.ppo.data import Learner
from walker_tui.algorithms.ppo.host_collector import HostCollector, Played
from walker_tui.algorithms.ppo.networks import critic_of
from walker_tui.algorithms.ppo.trainer import SHUFFLE_STREAM, PPOTrainer, update_settings
from walker_tui.arrays import Tensors
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Iteration
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Episode
from walker_tui.networks.normaliser import Normaliser
from walker_tui.networks.policy_heads import LOG_STD

MEMORY_TENSOR = "envs_memory"


class HostUpdates(PPOTrainer):
    """A subclass collects a rollout, with `shaping`, and then calls `learn`."""

    def shaping(self, budget_used: float) -> Shaping:
        shaping = super().shaping(budget_used)
        return replace(shaping, scale=self._reward_gain * shaping.scale)

    def learn(
        self,
        number: int,
        budget_used: float,
        normaliser: Normaliser,
        episodes: list[Episode],
        collecting_seconds: float,
    ) -> Iteration:
        """`normaliser` has taken in the rollout's observations."""
        config, lr, started = self.config, self.learning_rate(budget_used), time.perf_counter()
        old_normaliser, self.normaliser = self.normaliser, normaliser
        settings = update_settings(config, lr, budget_used)
        report = self.learner.update(settings, self.random(SHUFFLE_STREAM, number))
        self._number, self._acting_weights = number, self.weights
        self.weights = self.model.weights()
        adjusted = (
            self._rescaled_critic_head(report.target_mean_square)
            | self._compensated_first_layers(old_normaliser)
            | self._capped_log_std(budget_used, settings.optimiser.head_floor)
        )
        if adjusted:
            self.weights |= adjusted
            self.model.set_weights(self.weights)
        self._check_finite([report])
        learning_seconds = time.perf_counter() - started
        return self._iteration(report, episodes, lr, collecting_seconds, learning_seconds)

    def _rescaled_critic_head(self, target_mean_square: float) -> Tensors:
        """Keeps returns about `reward.scale` in size, and the critic's head in step (PopArt)."""
        if not (self.config.reward.normalise and target_mean_square > 0):
            return {}
        (head,) = critic_of(self.model.architecture).heads
        is_first = self._reward_gain == 1 and not self._acting_weights[head.weight].any()
        rate = 1.0 if is_first else self._gain_rate(self._number)
        factor = (1 - rate + rate * target_mean_square / self.config.reward.scale**2) ** -0.5
        self._reward_gain *= factor
        # What the head made of the first rewards, of unknown size, is not worth keeping.
        kept = 0.0 if is_first else factor
        return {name: self.weights[name] * kept for name in head.shapes()}

    def _compensated_first_layers(self, old: Normaliser) -> Tensors:
        """Else the normaliser's drift moves the policy, and small updates cannot keep up."""
        changed: Tensors = {}
        if self._compensates and old.count:
            for network in self.model.architecture.networks:
                names = network.layers[0].weight, network.layers[0].bias
                weight, bias = (self.weights[name] for name in names)
                changed.update(
                    zip(names, self.normaliser.carry_over(weight, bias, old), strict=True)
                )
        return changed

    def _capped_log_std(self, budget_used: float, floor: float) -> Tensors:
        ceiling = self._log_std_ceiling(budget_used, floor)
        if ceiling == math.inf or LOG_STD not in self.weights:
            return {}
        return {LOG_STD: np.minimum(self.weights[LOG_STD], ceiling)}


class HostTrainer(HostUpdates):
    def __init__(
        self, config: PPOConfig, resources: Resources, learner: Learner, collector: HostCollector
    ) -> None:
        super().__init__(config, resources, learner, collector.envs)
        self._collector = collector

    def iterate(self, number: int, budget_used: float) -> Iteration:
        started, shaping = time.perf_counter(), self.shaping(budget_used)
        played = self._collector.collect(self.weights, self.normaliser, number, shaping)
        self.learner.set_rollout(played.rollout)
        seconds = time.perf_counter() - started
        return self.learn(number, budget_used, played.normaliser, played.episodes, seconds)

    def state(self) -> Tensors:
        """Only a device's envs go on with their episodes, so only they need the memory."""
        is_kept = self.config.memory and self.resources.device_env
        return super().state() | ({MEMORY_TENSOR: self._collector.state} if is_kept else {})

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        super().load(state, with_envs)
        if with_envs and MEMORY_TENSOR in state:
            self._collector.state = state[MEMORY_TENSOR]


class Waiting(NamedTuple):
    """A rollout that is yet to be learned from, and what it was collected with."""

    played: Played
    weights: Tensors
    reward_gain: float


class OverlappingTrainer(HostTrainer):
    """The envs play the next rollout while it learns, so their policy is one update behind."""

    _waiting: Waiting | None = None

    def iterate(self, number: int, budget_used: float) -> Iteration:
        started, shaping = time.perf_counter(), self.shaping(budget_used)
        weights, gain, collect = self.weights, self._reward_gain, self._collector.collect
        waiting = self._waiting or Waiting(
            collect(weights, self.normaliser, 2 * number, shaping), weights, gain
        )
        self._waiting, learned = None, list[Iteration]()

        def learn() -> None:
            learned.append(self._learn_from(waiting, number, budget_used))

        played = collect(weights, waiting.played.normaliser, 2 * number + 1, shaping, learn)
        self._waiting, (iteration,) = Waiting(played, weights, gain), learned
        seconds = time.perf_counter() - started - iteration.learning_seconds
        return replace(iteration, collecting_seconds=seconds)

    def _learn_from(self, waiting: Waiting, number: int, budget_used: float) -> Iteration:
        # The last update may have changed the unit of the rewards and the values.
        rollout, factor = waiting.played.rollout, self._reward_gain / waiting.reward_gain
        in_units = ("reward", "value", "bootstrap_value")
        self.learner.set_rollout(
            replace(rollout, **{name: factor * getattr(rollout, name) for name in in_units})
        )
        iteration = self.learn(
            number, budget_used, waiting.played.normaliser, waiting.played.episodes, 0.0
        )
        (head,) = critic_of(self.model.architecture).heads
        scaled = {name: factor * waiting.weights[name] for name in head.shapes()}
        self._acting_weights = waiting.weights | scaled
        return iteration
