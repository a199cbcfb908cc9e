"""Rainbow's part of an iteration: how it explores, and what it draws from the replay buffer."""

from dataclasses import replace
from functools import partial

import numpy as np

from walker_tui.algorithms.rainbow.behaviour import NoisyGreedy
from walker_tui.algorithms.rainbow.config import RainbowConfig
from walker_tui.algorithms.rainbow.data import Learner, LearningSettings, Minibatches, Statistics
from walker_tui.algorithms.rainbow.device_learner import DeviceLearner
from walker_tui.algorithms.rainbow.network import q_network
from walker_tui.algorithms.rainbow.validation import compare_with_torch, record_step
from walker_tui.arrays import Array
from walker_tui.cl.nn.layout import has_kernels
from walker_tui.engine.data.replay import importance_weights
from walker_tui.engine.training.replay_trainer import (
    CHECK_STREAM,
    REPLAY_STREAM,
    WEIGHTS_STREAM,
    ReplayTrainer,
)
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Check, Iteration
from walker_tui.networks.description import SIGMA
from walker_tui.networks.initialisation import uniform_weights
from walker_tui.networks.noise import draw_factors
from walker_tui.networks.optimiser import OptimiserSettings
from walker_tui.schedules import between


class RainbowTrainer(ReplayTrainer[RainbowConfig]):
    statistics = Statistics._fields

    def __init__(self, config: RainbowConfig, resources: Resources, learner: Learner) -> None:
        random = np.random.default_rng([config.seed, WEIGHTS_STREAM, 0])
        weights = uniform_weights(learner.model.architecture, random, config.rainbow.initial_noise)
        super().__init__(config, resources, learner, weights, config.rainbow)
        self.learner = learner

    def _epsilon(self, budget_used: float) -> float:
        rainbow = self.config.rainbow
        if not self.has_enough:
            return 1.0
        share = min(budget_used / rainbow.epsilon_share, 1.0)
        return 0.0 if rainbow.noisy else between(1.0, rainbow.last_epsilon, share)

    def behaviour(self, budget_used: float) -> NoisyGreedy:
        return NoisyGreedy(self.architecture, self.weights, self._epsilon(budget_used))

    def iterate(self, number: int, budget_used: float) -> Iteration:
        epsilon, iteration = self._epsilon(budget_used), super().iterate(number, budget_used)
        if self.resources.layers and self.config.rainbow.noisy:
            self.resources.layers.weights.drop()  # weights with noise in them never come again
        sigmas = [abs(each).mean() for name, each in self.weights.items() if name.startswith(SIGMA)]
        own = {name: iteration.metrics[name] for name in self.statistics}
        own["exploration"] = float(np.mean(sigmas)) if sigmas else epsilon
        return replace(iteration, metrics=own | iteration.metrics)

    def _minibatches(
        self, places: Array, importance: Array, random: np.random.Generator
    ) -> Minibatches:
        noise = draw_factors(self.architecture, random, len(places), 2)
        raw = Minibatches(self.buffer[places], importance, noise, self.normaliser)
        return raw if self.takes_bytes else Minibatches(raw.normalised(), importance, noise)

    def start_learning(self, lr: float, budget_used: float) -> None:
        config, rainbow = self.config, self.config.rainbow
        random = self.random(REPLAY_STREAM, self.number)
        shape = (config.minibatches_per_update, config.mini_batch_size)
        exponent = rainbow.priority_exponent if rainbow.prioritised else 0.0
        places, probabilities = self.buffer.draw(shape, exponent, random)
        correction = between(rainbow.first_correction, 1, budget_used)
        importance = importance_weights(probabilities, correction)
        optimiser = OptimiserSettings(lr, config.max_grad_norm)
        settings = LearningSettings(optimiser, rainbow.target_interval, rainbow.target_tau)
        for some in self.minibatch_groups():
            self.learner.learn(self._minibatches(places[some], importance[some], random), settings)
        self._drawn = places

    def finish_learning(self) -> dict[str, float]:
        errors, statistics = self.learner.take_results()
        self.buffer.set_priorities(self._drawn, errors)
        metrics = statistics._asdict()
        return metrics | {"mean_value": statistics.mean_value / self.config.reward.scale}

    def prepare_check(self) -> Check:
        config, random = self.config, self.random(CHECK_STREAM, self.number)
        places = random.integers(len(self.buffer), size=(1, config.mini_batch_size))
        importance = random.uniform(0.5, 1, places.shape).astype(np.float32)
        batch = self._minibatches(places, importance, random)
        step = record_step(self.learner, batch, config.rainbow.double, config.max_grad_norm)
        return partial(compare_with_torch, step)


def build_trainer(config: RainbowConfig, resources: Resources) -> RainbowTrainer:
    architecture, device = q_network(resources.facts, config), resources.learner_device
    is_double = config.rainbow.double
    learner: Learner
    if device and has_kernels(architecture):
        takes_bytes = architecture.takes_bytes(resources.facts.observes_bytes)
        learner = DeviceLearner(
            device, architecture, is_double, config.mini_batch_size, takes_bytes
        )
    else:
        from walker_tui.algorithms.rainbow.torch_learner import TorchLearner

        learner = TorchLearner(resources.torch_model(architecture), is_double)
    return RainbowTrainer(config, resources, learner)
