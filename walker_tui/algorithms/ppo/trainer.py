"""One iteration of PPO: collect a rollout, and then learn from it."""

import math
import time
from collections import deque
from dataclasses import replace
from functools import partial

import numpy as np

from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.algorithms.ppo.data import Collector, Learner, UpdateReport, UpdateSettings
from walker_tui.algorithms.ppo.networks import critic_of, initial_weights
from walker_tui.algorithms.ppo.validation import compare_with_torch, record_step
from walker_tui.arrays import Tensors
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Check, Iteration, ModelTrainer, check_finite
from walker_tui.engine.validation.comparison import CHECKING_LR
from walker_tui.envs.transition import Episode
from walker_tui.networks.normaliser import Normaliser
from walker_tui.networks.optimiser import OptimiserSettings
from walker_tui.networks.policy_heads import LOG_STD
from walker_tui.schedules import between

# Each use of random numbers has its own stream.
WEIGHTS_STREAM, SHUFFLE_STREAM, CHECK_STREAM = range(3)

GAIN_RATE = 0.05  # an update's weight in the running size of the returns
CEILING_POWER = 2  # the noise's ceiling sinks late, and leaves time to explore
KL_UPDATES = 5
KL_LIMIT = 0.1  # a healthy update's is near 0.01
KL_ADVICE = "KL has exploded: each update changes the policy too much. Lower the learning rate."


def update_settings(config: PPOConfig, lr: float, budget_used: float = 1.0) -> UpdateSettings:
    # Noise that dies early locks in the first behaviour that works, which is often a poor one.
    share = budget_used**config.log_std_power
    log_std_floor = between(config.initial_log_std, config.min_log_std, share)
    muon_gain = config.muon_gain if config.uses_muon else 0.0
    return UpdateSettings(
        gamma=config.gamma,
        lam=config.lam,
        clip=config.clip,
        entropy_coef=config.entropy_coef,
        vf_coef=config.vf_coef,
        epochs=config.epochs_per_update,
        mini_batch_size=config.mini_batch_size,
        optimiser=OptimiserSettings(lr, config.max_grad_norm, muon_gain, log_std_floor),
    )


class PPOTrainer(ModelTrainer[PPOConfig]):
    def __init__(
        self, config: PPOConfig, resources: Resources, learner: Learner, collector: Collector
    ) -> None:
        random = np.random.default_rng([config.seed, WEIGHTS_STREAM, 0])
        weights = initial_weights(learner.model.architecture, config, random)
        super().__init__(config, resources, learner.model, collector.envs, weights)
        self.learner, self._collector = learner, collector
        self._acting_weights = weights
        self._number, self._reward_gain = 0, 1.0
        self._recent_kl: deque[float] = deque(maxlen=KL_UPDATES)

    def iterate(self, number: int, budget_used: float) -> Iteration:
        config, lr = self.config, self.learning_rate(budget_used)
        shaping = self.shaping(budget_used)
        shaping = replace(shaping, scale=self._reward_gain * shaping.scale)
        started, old_normaliser = time.perf_counter(), self.normaliser
        episodes, self.normaliser = self._collector.collect(self.normaliser, number, shaping)
        collected = time.perf_counter()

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
        self._check_finite(report)
        learning_seconds = time.perf_counter() - collected
        return self._iteration(report, episodes, lr, collected - started, learning_seconds)

    def _check_finite(self, report: UpdateReport) -> None:
        values = report.losses._asdict() | self.weights | {"normaliser": self.normaliser.mean}
        check_finite(values, self._number)

    def _iteration(
        self,
        report: UpdateReport,
        episodes: list[Episode],
        lr: float,
        collecting_seconds: float,
        learning_seconds: float,
    ) -> Iteration:
        self._recent_kl.append(report.losses.approx_kl)
        others = {"explained_variance": report.explained_variance, "lr": lr}
        return Iteration(
            steps=self.config.rollout_steps * self.config.num_envs,
            episodes=episodes,
            metrics=report.losses._asdict() | others,
            collecting_seconds=collecting_seconds,
            learning_seconds=learning_seconds,
            diagnosis=KL_ADVICE if sum(self._recent_kl) / KL_UPDATES > KL_LIMIT else "",
        )

    @staticmethod
    def _gain_rate(number: int) -> float:
        return max(GAIN_RATE, 1 / (number + 1))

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
        if self.config.compensate_normaliser and old.count:
            for network in self.model.architecture.networks:
                names = network.layers[0].weight, network.layers[0].bias
                weight, bias = (self.weights[name] for name in names)
                changed.update(
                    zip(names, self.normaliser.carry_over(weight, bias, old), strict=True)
                )
        return changed

    def _log_std_ceiling(self, budget_used: float, floor: float) -> float:
        """Left to itself, noise fades too slowly for a short run to end with precise actions."""
        config = self.config
        if config.max_log_std is None:
            return math.inf
        ceiling = between(config.initial_log_std, config.max_log_std, budget_used**CEILING_POWER)
        return max(ceiling, floor)

    def _capped_log_std(self, budget_used: float, floor: float) -> Tensors:
        ceiling = self._log_std_ceiling(budget_used, floor)
        if ceiling == math.inf or LOG_STD not in self.weights:
            return {}
        return {LOG_STD: np.minimum(self.weights[LOG_STD], ceiling)}

    def prepare_check(self) -> Check:
        settings = update_settings(self.config, CHECKING_LR)
        random = self.random(CHECK_STREAM, self._number)
        step = record_step(self.learner, self._acting_weights, settings, random)
        return partial(compare_with_torch, step)

    def state(self) -> Tensors:
        gain = {"reward_gain": np.array(self._reward_gain)} if self._reward_gain != 1 else {}
        return super().state() | gain

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        super().load(state, with_envs)
        self._reward_gain = float(state.get("reward_gain", 1.0))
