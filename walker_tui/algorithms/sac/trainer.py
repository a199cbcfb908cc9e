"""SAC's part of an iteration: how it explores, and what it draws from the replay buffer."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from walker_tui.algorithms.sac.config import SACConfig
from walker_tui.algorithms.sac.data import Learner, LearningSettings, Minibatches, Statistics
from walker_tui.algorithms.sac.device_learner import DeviceLearner
from walker_tui.algorithms.sac.networks import LOG_TEMPERATURE, action_count, actor_and_critics
from walker_tui.algorithms.sac.validation import compare_with_torch, record_step
from walker_tui.arrays import Array, Tensors
from walker_tui.engine.data.explorer import Act
from walker_tui.engine.training.replay_trainer import (
    CHECK_STREAM,
    REPLAY_STREAM,
    WEIGHTS_STREAM,
    ReplayTrainer,
)
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Check
from walker_tui.engine.validation.comparison import CHECKING_LR, CHECKING_TAU
from walker_tui.networks.description import Architecture
from walker_tui.networks.in_numpy import action_distribution
from walker_tui.networks.initialisation import uniform_weights


@dataclass(frozen=True)
class Sampling:
    architecture: Architecture
    weights: Tensors | None  # without them, all actions are equally likely

    def __call__(self, random: np.random.Generator) -> Act:
        def act(inputs: Array, legal: Array) -> Array:
            if self.weights is None:
                return random.uniform(-1, 1, (len(inputs), action_count(self.architecture)))
            return action_distribution(self.architecture, self.weights, inputs).sample(random)

        return act


class SACTrainer(ReplayTrainer[SACConfig]):
    statistics = (*Statistics._fields, "temperature")
    # Inputs that are seldom set, such as Ant's contact forces, would be magnified into noise.
    least_variance = 1.0

    def __init__(self, config: SACConfig, resources: Resources, learner: Learner) -> None:
        random = np.random.default_rng([config.seed, WEIGHTS_STREAM, 0])
        weights = uniform_weights(learner.model.architecture, random)
        weights[LOG_TEMPERATURE][:] = math.log(config.sac.initial_temperature)
        super().__init__(config, resources, learner, weights, config.sac)
        self.learner = learner

    def behaviour(self, budget_used: float) -> Sampling:
        is_untrained = not (self.has_enough or self.config.start_from)
        return Sampling(self.architecture, None if is_untrained else self.weights)

    def _settings(self, lr: float) -> LearningSettings:
        sac, optimiser = self.config.sac, self.config.optimiser_settings(lr)
        usual = -action_count(self.architecture)
        entropy = usual if sac.target_entropy is None else sac.target_entropy
        return LearningSettings(optimiser, sac.target_tau, float(entropy))

    def _minibatches(self, places: Array, random: np.random.Generator) -> Minibatches:
        drawn = self.buffer[places]
        noise, next_noise = random.standard_normal((2, *drawn.action.shape), np.float32)
        if self.takes_bytes:
            return Minibatches(drawn, noise, next_noise, self.normaliser)
        return Minibatches(drawn.normalised(self.normaliser), noise, next_noise)

    def start_learning(self, lr: float, budget_used: float) -> None:
        random, settings = self.random(REPLAY_STREAM, self.number), self._settings(lr)
        shape = (self.config.minibatches_per_update, self.config.mini_batch_size)
        places = random.integers(len(self.buffer), size=shape)
        for some in self.minibatch_groups():
            self.learner.learn(self._minibatches(places[some], random), settings)

    def finish_learning(self) -> dict[str, float]:
        statistics, scale = self.learner.take_statistics(), self.config.reward.scale
        temperature = float(np.exp(self.weights[LOG_TEMPERATURE][0]))
        in_env_units = {"soft_value": statistics.soft_value, "temperature": temperature}
        return statistics._asdict() | {name: each / scale for name, each in in_env_units.items()}

    def prepare_check(self) -> Check:
        random = self.random(CHECK_STREAM, self.number)
        places = random.integers(len(self.buffer), size=(1, self.config.mini_batch_size))
        settings = replace(self._settings(CHECKING_LR), target_tau=CHECKING_TAU)
        step = record_step(self.learner, self._minibatches(places, random), settings)
        return partial(compare_with_torch, step)


def build_trainer(config: SACConfig, resources: Resources) -> SACTrainer:
    architecture = actor_and_critics(resources.facts, config)
    learner: Learner
    if device := resources.learner_device:
        takes_bytes = architecture.takes_bytes(resources.facts.observes_bytes)
        learner = DeviceLearner(device, architecture, config.mini_batch_size, takes_bytes)
    else:
        from walker_tui.algorithms.sac.torch_learner import TorchLearner

        learner = TorchLearner(resources.torch_model(architecture))
    return SACTrainer(config, resources, learner)
