"""PPO as a `Trainer`: any collector, feeding either learner."""

import time
from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from walker_tui.cl.device import Device
from walker_tui.cl.learner import DeviceLearner
from walker_tui.config.schema import Config
from walker_tui.engine.policy import Policy
from walker_tui.engine.trainer import Check, Iteration
from walker_tui.engine.validation import compare_with_torch, gather_evidence
from walker_tui.envs.scene import is_walker
from walker_tui.errors import BackendFault
from walker_tui.model.actions import ActionBounds
from walker_tui.model.network import LOG_STD, Tensors
from walker_tui.model.normaliser import Normaliser
from walker_tui.model.ppo import Episode, Learner, LearnerState, Shaping, UpdateSettings
from walker_tui.model.transition import Restorable
from walker_tui.model.usage import DeviceUsage
from walker_tui.runs.checkpoint import group, grouped
from walker_tui.runs.snapshot import Platform

# Each use of chance has its own stream.
WEIGHTS_STREAM, SHUFFLE_STREAM, CHECK_STREAM = range(3)

Rehearsal = Callable[[Policy, int, int], list[Episode]]


class Collector(Protocol):
    @property
    def envs(self) -> Restorable: ...

    def collect(
        self, normaliser: Normaliser, number: int, shaping: Shaping
    ) -> tuple[list[Episode], Normaliser]:
        """Fills the learner's rollout. Returns the episodes that ended, and the next normaliser."""


class PPOTrainer:
    def __init__(
        self,
        config: Config,
        platform: Platform,
        bounds: ActionBounds,
        learner: Learner,
        collector: Collector,
        rehearsal: Rehearsal | None = None,
        device: Device | None = None,
    ) -> None:
        self.config, self.platform = config, platform
        self._bounds, self._learner, self._collector = bounds, learner, collector
        self._rehearsal, self._device = rehearsal, device
        architecture = learner.architecture
        self._normaliser = Normaliser.identity(architecture.observations)
        random = self._random(WEIGHTS_STREAM, 0)
        self._weights = self._acting_weights = architecture.initial_weights(
            random, config.initial_log_std
        )
        self._number = 0
        learner.load(LearnerState(self._weights, architecture.zeros(), architecture.zeros(), 0))

    @property
    def needs_validation(self) -> bool:
        return isinstance(self._learner, DeviceLearner)

    def _random(self, stream: int, number: int) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, stream, number])

    def iterate(self, number: int, budget_used: float) -> Iteration:
        config = self.config
        lr = config.lr * (1.0 - budget_used if config.anneal_lr else 1.0)
        shaping = reward_shaping(config, budget_used)
        started = time.perf_counter()
        episodes, self._normaliser = self._collector.collect(self._normaliser, number, shaping)
        collected = time.perf_counter()
        report = self._learner.update(
            update_settings(config, lr), self._random(SHUFFLE_STREAM, number)
        )
        self._number, self._acting_weights = number, self._weights
        self._weights = self._learner.weights()
        # Noise that dies early locks in the first gait that works, which is often a poor one.
        floor = config.initial_log_std + (config.min_log_std - config.initial_log_std) * budget_used
        if (self._weights[LOG_STD] < floor).any():
            self._weights[LOG_STD] = self._weights[LOG_STD].clip(min=floor)
            self._learner.set_weights(self._weights)

        outcome = report.losses._asdict() | self._weights | {"normaliser": self._normaliser.mean}
        for name, value in outcome.items():
            if not np.isfinite(value).all():
                raise BackendFault(f"{name} is not finite after update {number + 1}")
        metrics = report.losses._asdict() | {
            "explained_variance": report.explained_variance,
            "lr": lr,
        }
        seconds = {"collecting": collected - started, "learning": time.perf_counter() - collected}
        return Iteration(config.rollout_steps * config.num_envs, episodes, metrics, seconds)

    def prepare_check(self) -> Check:
        assert isinstance(self._learner, DeviceLearner)
        evidence = gather_evidence(
            self._learner,
            self._acting_weights,
            update_settings(self.config, self.config.lr),
            self._random(CHECK_STREAM, self._number),
        )
        return partial(compare_with_torch, evidence)

    def policy(self) -> Policy:
        architecture = self._learner.architecture
        return Policy(self.config.env, architecture, self._weights, self._normaliser, self._bounds)

    def rehearse(self, policy: Policy, count: int, seed: int) -> list[Episode] | None:
        return self._rehearsal(policy, count, seed) if self._rehearsal else None

    def state(self) -> Tensors:
        learner = self._learner.state()
        return (
            self.policy().tensors()
            | grouped("adam.means", learner.adam_means)
            | grouped("adam.squares", learner.adam_squares)
            | {"adam.steps": np.array(learner.adam_steps, np.int64)}
            | grouped("envs", self._collector.envs.state())
        )

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        policy = Policy.from_tensors(state, self.config.env, self.config.activation)
        self._weights, self._normaliser = policy.weights, policy.normaliser
        means, squares = group("adam.means", state), group("adam.squares", state)
        self._learner.load(LearnerState(policy.weights, means, squares, int(state["adam.steps"])))
        if with_envs:
            self._collector.envs.load(group("envs", state))

    def usage(self) -> DeviceUsage | None:
        return self._device.usage() if self._device else None

    def drop_caches(self) -> None:
        if self._device:
            self._device.pool.free_held()


def reward_shaping(config: Config, budget_used: float) -> Shaping:
    reward = config.reward
    if not is_walker(config.env):
        return Shaping(reward.scale)
    # A dear fall at first teaches kneeling; a cheap one to the end teaches recklessness.
    fall = reward.first_fall + (reward.last_fall - reward.first_fall) * budget_used**2
    return Shaping(reward.scale, fall, reward.bootstrap_finish)


def update_settings(config: Config, lr: float) -> UpdateSettings:
    return UpdateSettings(
        lr=lr,
        gamma=config.gamma,
        lam=config.lam,
        clip=config.clip,
        entropy_coef=config.entropy_coef,
        vf_coef=config.vf_coef,
        max_grad_norm=config.max_grad_norm,
        epochs=config.epochs_per_update,
        mini_batch_size=config.mini_batch_size,
    )
