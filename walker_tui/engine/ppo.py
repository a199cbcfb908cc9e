"""PPO as a `Trainer`: any collector, feeding either learner."""

import time
from functools import partial
from typing import Protocol

import numpy as np

from walker_tui.config.schema import Config
from walker_tui.engine.equipment import Equipment
from walker_tui.engine.policy import Policy
from walker_tui.engine.schedules import (
    learning_rate,
    reward_shaping,
    update_settings,
)
from walker_tui.engine.trainer import Check, Iteration, check_finite
from walker_tui.engine.validation import compare_with_torch, gather_evidence
from walker_tui.model.facts import EnvFacts
from walker_tui.model.network import Tensors, group, grouped
from walker_tui.model.normaliser import Normaliser
from walker_tui.model.ppo import Episode, Learner, LearnerState
from walker_tui.model.shaping import Shaping
from walker_tui.model.transition import Restorable

# Each use of chance has its own stream.
WEIGHTS_STREAM, SHUFFLE_STREAM, CHECK_STREAM = range(3)

GAIN_RATE = 0.05  # an update's weight in the running size of the returns


class Collector(Protocol):
    @property
    def envs(self) -> Restorable: ...

    def collect(
        self, normaliser: Normaliser, number: int, shaping: Shaping
    ) -> tuple[list[Episode], Normaliser]:
        """Fills the learner's rollout. Returns the episodes that ended, and the next normaliser."""


class PPOTrainer:
    tunables: tuple[str, ...] = ("lr", "entropy_coef", "clip")

    def __init__(
        self,
        config: Config,
        equipment: Equipment,
        facts: EnvFacts,
        learner: Learner,
        collector: Collector,
    ) -> None:
        self.config, self.equipment = config, equipment
        self._facts, self.learner, self._collector = facts, learner, collector
        self._architecture = network = learner.architecture
        self._normaliser = Normaliser.identity(network.observations, config.normalise_observations)
        weights = network.initial_weights(self._random(WEIGHTS_STREAM, 0), config.initial_log_std)
        if config.reward.normalise:  # so that the first returns measure the rewards alone
            weights[network.layers("critic")[-1].weight][:] = 0
        self._weights = self._acting_weights = weights
        self._number, self._reward_gain = 0, 1.0
        learner.load(LearnerState(weights, network.zeros(), network.zeros(), 0))

    def _random(self, stream: int, number: int) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, stream, number])

    def iterate(self, number: int, budget_used: float) -> Iteration:
        config = self.config
        lr = learning_rate(config, budget_used)
        shaping = reward_shaping(config, budget_used, self._reward_gain)
        started = time.perf_counter()
        episodes, self._normaliser = self._collector.collect(self._normaliser, number, shaping)
        collected = time.perf_counter()
        report = self.learner.update(
            update_settings(config, lr, budget_used), self._random(SHUFFLE_STREAM, number)
        )
        self._number, self._acting_weights = number, self._weights
        self._weights = self.learner.weights()
        if config.reward.normalise and report.target_mean_square > 0:
            self._weights |= self._rescaled_head(report.target_mean_square)
            self.learner.set_weights(self._weights)
        if self.equipment.layers and config.opencl.drop_scratch_each_update:
            self.equipment.layers.scratch.drop()

        losses = report.losses._asdict()
        check_finite(losses | self._weights | {"normaliser": self._normaliser.mean}, number)
        metrics = losses | {
            "explained_variance": report.explained_variance,
            "lr": lr,
        }
        seconds = {"collecting": collected - started, "learning": time.perf_counter() - collected}
        return Iteration(config.rollout_steps * config.num_envs, episodes, metrics, seconds)

    def _rescaled_head(self, target_mean_square: float) -> Tensors:
        """Keeps returns about `reward.scale` in size, and the critic's head in step (PopArt)."""
        reward, weights = self.config.reward, self._weights
        head = self._architecture.layers("critic")[-1]
        # What the head made of the first rewards, of unknown size, is not worth keeping.
        is_first = self._reward_gain == 1 and not self._acting_weights[head.weight].any()
        rate = 1.0 if is_first else max(GAIN_RATE, 1 / (self._number + 1))
        factor = (1 - rate + rate * target_mean_square / reward.scale**2) ** -0.5
        self._reward_gain *= factor
        return {
            name: weights[name] * (factor * (not is_first)) for name in (head.weight, head.bias)
        }

    def prepare_check(self) -> Check:
        evidence = gather_evidence(
            self.learner,
            self._acting_weights,
            update_settings(self.config, self.config.lr),
            self._random(CHECK_STREAM, self._number),
        )
        return partial(compare_with_torch, evidence)

    def policy(self) -> Policy:
        facts, networks = self._facts, (self._architecture, self._weights, self._normaliser)
        return Policy(facts.recipe, *networks, facts.observations, facts.actions)

    def state(self) -> Tensors:
        return (
            self.policy().tensors()
            | self.learner.state().optimiser_tensors()
            | ({"reward_gain": np.array(self._reward_gain)} if self._reward_gain != 1 else {})
            | grouped("envs", self._collector.envs.state())
        )

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        policy = Policy.from_tensors(state, self.config, self._facts.recipe)
        self._reward_gain = float(state.get("reward_gain", 1.0))
        self._weights, self._normaliser = policy.weights, policy.normaliser
        self.learner.load(LearnerState.from_tensors(policy.weights, state))
        if with_envs and (envs := group("envs", state)):
            self._collector.envs.load(envs)
