"""NFSP's loop. Both seats share the two networks.

In each hand, a player follows either the best response or the average policy. The best response
learns by Q-learning from all the moves, and the average policy learns to imitate every best
response so far. That average is the result.
"""

import time
from functools import partial

import numpy as np

from walker_tui.algorithms.nfsp.collectors import DeviceCollector, HostCollector
from walker_tui.algorithms.nfsp.config import NFSPConfig
from walker_tui.algorithms.nfsp.data import (
    NO_MOVE,
    Collector,
    Learner,
    Losses,
    Mixture,
    Moves,
    Packing,
    Samples,
)
from walker_tui.algorithms.nfsp.device_learner import DeviceLearner
from walker_tui.algorithms.nfsp.memories import Replay, Reservoir
from walker_tui.algorithms.nfsp.validation import CHECKED_SAMPLES, compare, record_step
from walker_tui.arrays import Array, Tensors, group, grouped
from walker_tui.cl.envs import ResidentEnvs
from walker_tui.config.schema import Config
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Check, Iteration, ModelTrainer, check_finite
from walker_tui.engine.validation.comparison import CHECKING_LR
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.transition import Restorable
from walker_tui.errors import InputError
from walker_tui.networks.description import Architecture
from walker_tui.networks.initialisation import orthogonal_weights
from walker_tui.plugins import task_for
from walker_tui.schedules import factor_at

# Each use of random numbers has its own stream.
WEIGHTS_STREAM, RESERVOIR_STREAM, SAMPLING_STREAM, CHECK_STREAM = range(4)
HEAD_GAINS = (0.01, 0.01)


def _alike_inputs(facts: EnvFacts) -> Array | None:
    """A matrix that averages over the game's symmetries which leave every move as it is."""
    rules, identity = (
        task_for(facts.recipe.id).rules(facts.recipe),
        np.eye(facts.observations.size, dtype="f4"),
    )
    assert rules
    swaps = [
        s.sources for s in rules.symmetries() if (s.actions == np.arange(len(s.actions))).all()
    ]
    return np.mean([identity[each] for each in swaps], axis=0) if swaps[1:] else None


class NFSPTrainer(ModelTrainer[NFSPConfig]):
    def __init__(
        self,
        config: NFSPConfig,
        resources: Resources,
        learner: Learner,
        collector: Collector,
        envs: Restorable,
    ) -> None:
        random = np.random.default_rng([config.seed, WEIGHTS_STREAM, 0])
        weights = orthogonal_weights(learner.model.architecture, random, HEAD_GAINS)
        super().__init__(config, resources, learner.model, envs, weights)
        self._learner, self._collector, self._packing = (
            learner,
            collector,
            Packing.of(resources.facts),
        )
        self._replay = Replay(config.nfsp.buffer_size, self._packing.words, config.num_envs)
        self._reservoir = Reservoir(config.nfsp.reservoir_size, self._packing.words)
        self._live = weights  # the model's; the policy's own follow them smoothly
        torso = learner.model.architecture.actor.torso
        self._alike = None if torso.module or torso.has_encoder else _alike_inputs(resources.facts)
        self._responding = random.random((config.num_envs, 2)) < config.nfsp.anticipation

    def iterate(self, number: int, budget_used: float) -> Iteration:
        config, lr, started = self.config, self.learning_rate(budget_used), time.perf_counter()
        mixture = Mixture(
            config.nfsp.anticipation * factor_at(config.nfsp.anticipation_schedule, budget_used),
            config.nfsp.epsilon * factor_at(config.nfsp.epsilon_schedule, budget_used),
        )
        moves = self._collector.collect(self._responding, mixture, number)
        # A position that only exploring leads to is no part of the best response.
        on_policy = np.where(self._replay.add(moves), np.int32(NO_MOVE), moves.best_action)
        remembered = moves._replace(best_action=on_policy)
        self._reservoir.add(remembered, config.nfsp.recency, self.random(RESERVOIR_STREAM, number))
        self._latest, collected = (number, moves, self._live), time.perf_counter()

        losses, count = (
            Losses(np.nan, np.nan),
            config.minibatches_per_update * config.mini_batch_size,
        )
        if samples := self._samples(count, self.random(SAMPLING_STREAM, number)):
            settings = config.optimiser_settings(lr)
            losses = self._learner.learn(samples, config.mini_batch_size, settings)
            self._live = live = self._tied(self.model.weights())
            rate = 1 / (1 + config.nfsp.smoothing * number)
            self.weights = {k: old + rate * (live[k] - old) for k, old in self.weights.items()}
            check_finite(losses._asdict() | self.weights, number)
        return Iteration(
            steps=moves.action.size,
            episodes=[],
            metrics=losses._asdict() | {"replay_size": len(self._reservoir), "lr": lr},
            collecting_seconds=collected - started,
            learning_seconds=time.perf_counter() - collected,
        )

    def _tied(self, weights: Tensors) -> Tensors:
        """Inputs that mean the same, such as two suits, share their weights and so their data."""
        if self._alike is not None:
            for network in self.model.architecture.networks:
                name = network.layers[0].weight
                weights[name] = weights[name] @ self._alike
            self.model.set_weights(weights)
        return weights

    def _samples(self, count: int, random: np.random.Generator) -> Samples | None:
        """None until both memories hold something."""
        if not (len(self._reservoir) and (replayed := self._replay.sample(count, random))):
            return None
        position, action, reward, goes_on, next_position = replayed
        return Samples(
            remembered=self._reservoir.sample(count, random),
            position=position,
            action=action,
            reward=reward * np.float32(self.config.nfsp.value_scale),
            discount=goes_on * np.float32(self.config.gamma),
            next_position=next_position,
        )

    def prepare_check(self) -> Check:
        number, moves, acting_weights = self._latest
        samples = self._samples(CHECKED_SAMPLES, self.random(CHECK_STREAM, number))
        if samples is None:
            return dict
        settings = self.config.optimiser_settings(CHECKING_LR)
        step = record_step(self._learner, self._packing, samples, settings)
        return partial(compare, step, Moves(*(each[-1] for each in moves)), acting_weights)

    def start_from(self, state: Tensors, trained_with: Config) -> None:
        super().start_from(state, trained_with)
        self._live = self.weights

    def light_state(self) -> Tensors:
        return super().state() | grouped("live", self._live)

    def state(self) -> Tensors:
        memories = grouped("replay", self._replay.state()) | grouped(
            "reservoir", self._reservoir.state()
        )
        return self.light_state() | memories | {"responding": self._responding.copy()}

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        super().load(state, with_envs)
        self._live = group("live", state)
        self.model.set_weights(self._live)
        if reservoir := group("reservoir", state):  # a light state has no memories
            goes_on = with_envs and isinstance(self._saved_envs, ResidentEnvs)
            self._reservoir.load(reservoir)
            self._replay.load(group("replay", state), goes_on)
            self._responding = state["responding"].copy() if goes_on else self._responding


def build_trainer(
    config: NFSPConfig, resources: Resources, architecture: Architecture
) -> NFSPTrainer:
    if config.nfsp.buffer_size < 2 * config.num_envs:
        raise InputError(f"nfsp.buffer_size should be at least twice num_envs, {config.num_envs:,}")
    packing, envs, steps = Packing.of(resources.facts), resources.envs(), config.rollout_steps
    learner: Learner
    if device := resources.learner_device:
        learner = DeviceLearner(device, architecture, packing, config.mini_batch_size)
    else:
        from walker_tui.algorithms.nfsp.torch_learner import TorchLearner

        learner = TorchLearner(resources.torch_model(architecture), packing)
    collector: Collector
    if isinstance(learner, DeviceLearner) and isinstance(envs, ResidentEnvs):
        collector = DeviceCollector(learner.model, envs, packing, steps)
    else:
        collector = HostCollector(learner.model, envs, packing, steps, config.seed)
    return NFSPTrainer(config, resources, learner, collector, envs)
