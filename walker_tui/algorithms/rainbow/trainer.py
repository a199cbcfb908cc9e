"""One iteration of Rainbow: learn from the replay buffer while a short rollout is collected."""

import math
import time
from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np

from walker_tui.algorithms.rainbow.collector import Explorer
from walker_tui.algorithms.rainbow.config import RainbowConfig
from walker_tui.algorithms.rainbow.data import Learner, LearningSettings, Minibatches, Statistics
from walker_tui.algorithms.rainbow.device_learner import DeviceLearner
from walker_tui.algorithms.rainbow.memory import minibatches_at_once
from walker_tui.algorithms.rainbow.network import q_network
from walker_tui.algorithms.rainbow.validation import compare_with_torch, record_step
from walker_tui.arrays import Array, Tensors, group, grouped
from walker_tui.cl.nn.layout import has_kernels
from walker_tui.config.schema import Config
from walker_tui.engine.data.env_groups import EnvGroups
from walker_tui.engine.data.frames import Frames
from walker_tui.engine.data.replay import Experience, ReplayBuffer, importance_weights
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Check, Iteration, ModelTrainer, check_finite
from walker_tui.envs.transition import Episode
from walker_tui.networks.description import SIGMA
from walker_tui.networks.initialisation import uniform_weights
from walker_tui.networks.noise import draw_factors
from walker_tui.networks.optimiser import OptimiserSettings
from walker_tui.schedules import between

# Each use of random numbers has its own stream. The collector's is 1.
WEIGHTS_STREAM, REPLAY_STREAM, CHECK_STREAM = 0, 2, 3


class RainbowTrainer(ModelTrainer[RainbowConfig]):
    def __init__(
        self, config: RainbowConfig, resources: Resources, learner: Learner, envs: EnvGroups
    ) -> None:
        self._architecture = architecture = learner.model.architecture
        random = np.random.default_rng([config.seed, WEIGHTS_STREAM, 0])
        weights = uniform_weights(architecture, random, config.rainbow.initial_noise)
        super().__init__(config, resources, learner.model, envs, weights)
        learner.set_target_weights(weights)
        self.learner, self._env_groups, self._number = learner, envs, 0
        facts = resources.facts
        dtype = np.uint8 if facts.observes_bytes else np.float32
        capacity = config.rainbow.buffer_size
        self._takes_bytes = architecture.takes_bytes(facts.observes_bytes)
        frames = Frames(architecture.actor.torso.maps[0]) if self._takes_bytes else None
        self._buffer = ReplayBuffer(
            capacity, architecture.inputs, facts.actions.size, dtype, frames
        )

    @property
    def _has_enough(self) -> bool:
        rainbow = self.config.rainbow
        return len(self._buffer) >= max(1, min(rainbow.learning_starts, rainbow.buffer_size))

    def _epsilon(self, budget_used: float) -> float:
        rainbow = self.config.rainbow
        if not self._has_enough:
            return 1.0
        share = min(budget_used / rainbow.epsilon_share, 1.0)
        return 0.0 if rainbow.noisy else between(1.0, rainbow.last_epsilon, share)

    def iterate(self, number: int, budget_used: float) -> Iteration:
        config, self._number = self.config, number
        epsilon, lr = self._epsilon(budget_used), self.learning_rate(budget_used)
        started = queued = time.perf_counter()
        places, metrics = None, dict.fromkeys(Statistics._fields, math.nan)

        def start_learning() -> None:
            nonlocal places, queued
            places = self._start_learning(lr, budget_used) if self._has_enough else None
            queued = time.perf_counter()

        try:  # the device learns from the earlier rollouts while the host plays this one
            experience, episodes = self._collect(epsilon, budget_used, start_learning)
            collecting_seconds = time.perf_counter() - queued
        finally:  # a stop may cut the rollout short, and is saved with all of the learning
            if places is not None:
                metrics = self._finish_learning(places)
        self._store(experience)
        if self.resources.layers and config.rainbow.noisy:
            self.resources.layers.weights.drop()  # weights with noise in them never come again

        sigmas = [abs(each).mean() for name, each in self.weights.items() if name.startswith(SIGMA)]
        metrics["exploration"] = float(np.mean(sigmas)) if sigmas else epsilon
        return Iteration(
            steps=config.rollout_steps * config.num_envs,
            episodes=episodes,
            metrics=metrics | {"replay_size": len(self._buffer), "lr": lr},
            collecting_seconds=collecting_seconds,
            learning_seconds=time.perf_counter() - started - collecting_seconds,
        )

    def _collect(
        self, epsilon: float, budget_used: float, meanwhile: Callable[[], None]
    ) -> tuple[Experience, list[Episode]]:
        config = self.config
        explorer = Explorer(
            architecture=self._architecture,
            weights=self.weights,
            actions=self.resources.facts.actions,
            normaliser=self.normaliser,
            shaping=self.shaping(budget_used),
            reward_clip=config.reward.limit,
            epsilon=epsilon,
            steps=config.rollout_steps,
            gamma=config.gamma,
            n_step=config.rainbow.n_step,
            seed=config.seed,
            number=self._number,
            takes_bytes=self._takes_bytes,
        )
        parts, episodes = zip(*self._env_groups.map(explorer, meanwhile), strict=True)
        experience = Experience(*map(np.concatenate, zip(*parts, strict=True)))
        return experience, list(chain.from_iterable(episodes))

    def _store(self, experience: Experience) -> None:
        self._buffer.add(experience)
        sums, squares = self.normaliser.centred_sums(experience.observation)
        pixels = self._architecture.actor.torso.pixels
        self.normaliser = self.normaliser.updated(len(experience.action), sums, squares, pixels)

    def _minibatches(
        self, places: Array, importance: Array, random: np.random.Generator
    ) -> Minibatches:
        noise = draw_factors(self._architecture, random, len(places), 2)
        raw = Minibatches(self._buffer[places], importance, noise, self.normaliser)
        return raw if self._takes_bytes else Minibatches(raw.normalised(), importance, noise)

    def _start_learning(self, lr: float, budget_used: float) -> Array:
        """Returns the places in the buffer that it drew."""
        config, rainbow = self.config, self.config.rainbow
        random = self.random(REPLAY_STREAM, self._number)
        shape = (config.minibatches_per_update, config.mini_batch_size)
        exponent = rainbow.priority_exponent if rainbow.prioritised else 0.0
        places, probabilities = self._buffer.draw(shape, exponent, random)
        correction = between(rainbow.first_correction, 1, budget_used)
        importance = importance_weights(probabilities, correction)
        optimiser = OptimiserSettings(lr, config.max_grad_norm)
        settings = LearningSettings(optimiser, rainbow.target_interval, rainbow.target_tau)

        at_once = minibatches_at_once(self._architecture, config, self._takes_bytes)
        for first in range(0, len(places), at_once):
            some = slice(first, first + at_once)
            self.learner.learn(self._minibatches(places[some], importance[some], random), settings)
        return places

    def _finish_learning(self, places: Array) -> dict[str, float]:
        errors, statistics = self.learner.take_results()
        self._buffer.set_priorities(places, errors)
        self.weights = self.model.weights()
        metrics = statistics._asdict()
        metrics["mean_value"] /= self.config.reward.scale
        check_finite(metrics | self.weights, self._number)
        return metrics

    def prepare_check(self) -> Check:
        config, random = self.config, self.random(CHECK_STREAM, self._number)
        places = random.integers(len(self._buffer), size=(1, config.mini_batch_size))
        importance = random.uniform(0.5, 1, places.shape).astype(np.float32)
        batch = self._minibatches(places, importance, random)
        step = record_step(self.learner, batch, config.rainbow.double, config.max_grad_norm)
        return partial(compare_with_torch, step)

    def light_state(self) -> Tensors:
        return super().state() | grouped("target", self.learner.target_weights())

    def state(self) -> Tensors:
        return self.light_state() | grouped("replay", self._buffer.state())

    def start_from(self, state: Tensors, trained_with: Config) -> None:
        super().start_from(state, trained_with)
        self.learner.set_target_weights(self.weights)

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        super().load(state, with_envs)
        self.learner.set_target_weights(group("target", state))
        self._buffer.load(group("replay", state))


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
    return RainbowTrainer(config, resources, learner, resources.env_groups())
