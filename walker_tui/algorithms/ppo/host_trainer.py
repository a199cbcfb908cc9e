"""PPO with the host in the loop: it adjusts the networks after each update."""

import math
import time
from dataclasses import replace

import numpy as np

from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.algorithms.ppo.data import Collector, Learner
from walker_tui.algorithms.ppo.networks import critic_of
from walker_tui.algorithms.ppo.trainer import SHUFFLE_STREAM, PPOTrainer, update_settings
from walker_tui.arrays import Tensors
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Iteration
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Episode
from walker_tui.networks.normaliser import Normaliser
from walker_tui.networks.policy_heads import LOG_STD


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
        if self.config.compensate_normaliser and old.count and not self.config.has_own_torso:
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
        self, config: PPOConfig, resources: Resources, learner: Learner, collector: Collector
    ) -> None:
        super().__init__(config, resources, learner, collector.envs)
        self._collector = collector

    def iterate(self, number: int, budget_used: float) -> Iteration:
        started, shaping = time.perf_counter(), self.shaping(budget_used)
        episodes, normaliser = self._collector.collect(self.normaliser, number, shaping)
        return self.learn(number, budget_used, normaliser, episodes, time.perf_counter() - started)
