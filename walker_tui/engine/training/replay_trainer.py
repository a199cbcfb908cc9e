"""An iteration with a replay buffer: learn from it while a short rollout is collected."""

import math
import time
from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import chain
from typing import ClassVar, Protocol

import numpy as np

from walker_tui.arrays import Tensors, group, grouped
from walker_tui.config.replay_keys import ReplayKeys
from walker_tui.config.schema import Config
from walker_tui.engine.data.explorer import Behaviour, Explorer
from walker_tui.engine.data.frames import Frames
from walker_tui.engine.data.replay import Experience, ReplayBuffer
from walker_tui.engine.training.replay_memory import minibatches_at_once
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Iteration, ModelTrainer, check_finite
from walker_tui.envs.transition import Episode
from walker_tui.networks.optimiser import Model
from walker_tui.plugins.base import ConfigT

# Each use of random numbers has its own stream. The explorer's is 1.
WEIGHTS_STREAM, REPLAY_STREAM, CHECK_STREAM = 0, 2, 3


class HasTarget(Protocol):
    """A learner with a target network."""

    @property
    def model(self) -> Model: ...

    def target_weights(self) -> Tensors: ...

    def set_target_weights(self, weights: Tensors) -> None: ...


class ReplayTrainer(ModelTrainer[ConfigT]):
    statistics: ClassVar[Sequence[str]]  # the metrics that `finish_learning` gives
    # Stored as the variance, so that saved policies need no floor. Past samples then count as
    # having had at least this much.
    least_variance: ClassVar[float] = 0.0

    def __init__(
        self,
        config: ConfigT,
        resources: Resources,
        learner: HasTarget,
        weights: Tensors,
        keys: ReplayKeys,
    ) -> None:
        self._env_groups = resources.env_groups()
        super().__init__(config, resources, learner.model, self._env_groups, weights)
        learner.set_target_weights(weights)
        self._learner, self._keys, self.number = learner, keys, 0
        self.architecture = architecture = learner.model.architecture
        facts = resources.facts
        self.takes_bytes = architecture.takes_bytes(facts.observes_bytes)
        self.buffer = ReplayBuffer(
            keys.buffer_size,
            architecture.inputs,
            facts.actions,
            np.uint8 if facts.observes_bytes else np.float32,
            Frames(architecture.actor.torso.maps[0]) if self.takes_bytes else None,
        )

    @abstractmethod
    def behaviour(self, budget_used: float) -> Behaviour: ...

    @abstractmethod
    def start_learning(self, lr: float, budget_used: float) -> None:
        """A device may still be at work when it returns."""

    @abstractmethod
    def finish_learning(self) -> dict[str, float]: ...

    @property
    def has_enough(self) -> bool:
        return len(self.buffer) >= max(1, min(self._keys.learning_starts, self._keys.buffer_size))

    def minibatch_groups(self) -> list[slice]:
        """An update's minibatches, as many at a time as a learner should be given."""
        at_once = minibatches_at_once(self.architecture, self.config, self.takes_bytes)
        firsts = range(0, self.config.minibatches_per_update, at_once)
        return [slice(first, first + at_once) for first in firsts]

    def iterate(self, number: int, budget_used: float) -> Iteration:
        self.number, lr, is_learning = number, self.learning_rate(budget_used), False
        started = queued = time.perf_counter()
        metrics = dict.fromkeys(self.statistics, math.nan)

        def start_learning() -> None:
            nonlocal is_learning, queued
            if self.has_enough:
                self.start_learning(lr, budget_used)
                is_learning = True
            queued = time.perf_counter()

        try:  # the device learns from the earlier rollouts while the host plays this one
            experience, episodes = self._collect(budget_used, start_learning)
            collecting_seconds = time.perf_counter() - queued
        finally:  # a stop may cut the rollout short, and is saved with all of the learning
            if is_learning:
                self.weights = self.model.weights()
                metrics = self.finish_learning()
                check_finite(metrics | self.weights, number)
        self._store(experience)
        return Iteration(
            steps=len(experience.action),
            episodes=episodes,
            metrics=metrics | {"replay_size": len(self.buffer), "lr": lr},
            collecting_seconds=collecting_seconds,
            learning_seconds=time.perf_counter() - started - collecting_seconds,
        )

    def _collect(
        self, budget_used: float, meanwhile: Callable[[], None]
    ) -> tuple[Experience, list[Episode]]:
        config = self.config
        explorer = Explorer(
            behaviour=self.behaviour(budget_used),
            actions=self.resources.facts.actions,
            normaliser=self.normaliser,
            shaping=self.shaping(budget_used),
            reward_clip=config.reward.limit,
            steps=config.rollout_steps,
            gamma=config.gamma,
            n_step=self._keys.n_step,
            seed=config.seed,
            number=self.number,
            takes_bytes=self.takes_bytes,
        )
        parts, episodes = zip(*self._env_groups.map(explorer, meanwhile), strict=True)
        experience = Experience(*map(np.concatenate, zip(*parts, strict=True)))
        return experience, list(chain.from_iterable(episodes))

    def _store(self, experience: Experience) -> None:
        self.buffer.add(experience)
        sums, squares = self.normaliser.centred_sums(experience.observation)
        pixels = self.architecture.actor.torso.pixels
        self.normaliser = self.normaliser.updated(
            len(experience.action), sums, squares, pixels, self.least_variance
        )

    def light_state(self) -> Tensors:
        return super().state() | grouped("target", self._learner.target_weights())

    def state(self) -> Tensors:
        return self.light_state() | grouped("replay", self.buffer.state())

    def start_from(self, state: Tensors, trained_with: Config) -> None:
        super().start_from(state, trained_with)
        self._learner.set_target_weights(self.weights)

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        super().load(state, with_envs)
        self._learner.set_target_weights(group("target", state))
        self.buffer.load(group("replay", state))
