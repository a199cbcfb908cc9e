"""Keeps A3C's workers supplied with orders. An iteration is whatever they have done meanwhile."""

import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from walker_tui.algorithms.ppo.a3c.shared import SharedModel
from walker_tui.algorithms.ppo.a3c.worker import Orders, Report, Setup, close_envs, work
from walker_tui.algorithms.ppo.building import build_learner
from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.algorithms.ppo.data import Losses, UpdateReport
from walker_tui.algorithms.ppo.networks import actor_and_critic
from walker_tui.algorithms.ppo.trainer import PPOTrainer, update_settings
from walker_tui.arrays import Tensors
from walker_tui.children import RestartingChild
from walker_tui.config.schema import Config
from walker_tui.engine.clock import awake_seconds
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Check, Iteration
from walker_tui.errors import ChildError, EnvError
from walker_tui.machine import core_limits, usable_cores

QUEUED_ORDERS = 2  # so that a worker has its next ones as it reports
WAKE_SECONDS, CLOSING_SECONDS = 0.05, 1.0
SILENCE_SECONDS, SILENT_ROLLOUTS = 120.0, 20  # a worker is stuck after the longer of these

# What is left of PPO when each sample is learned from once, by plain Adam.
AS_PPO = {
    "optimiser": "adam",
    "weight_decay": 0.0,
    "value_clip": None,
    "target_kl": None,
}


@dataclass
class Remote:
    number: int
    setup: Setup
    child: RestartingChild
    calls: deque[tuple[Future[Report], Orders]] = field(default_factory=deque)
    heard_at: float = 0.0


class BegunEpisodes:
    """All that is saved of the workers' envs."""

    def __init__(self, envs: int) -> None:
        self.counts = np.zeros(envs, np.int32)

    def state(self) -> Tensors:
        return {"episodes": self.counts.copy()}

    def load(self, state: Tensors) -> None:
        self.counts = state["episodes"].copy()


class A3CTrainer(PPOTrainer):
    """Its own learner holds a copy of the shared state, for checkpoints and for validation."""

    def __init__(self, config: PPOConfig, resources: Resources, workers: int | None) -> None:
        facts, device = resources.facts, resources.learner_device
        architecture = actor_and_critic(facts, config)
        count = min(workers or max(usable_cores(), 2), config.num_envs)
        if workers and workers > count and resources.listener:
            resources.listener.warn(f"Only {count} workers run, because each needs one of num_envs")
        envs_each = -(-config.num_envs // count)
        takes_bytes = architecture.takes_bytes(facts.observes_bytes)
        learner = build_learner(resources, architecture, envs_each, takes_bytes=takes_bytes)
        self._begun = BegunEpisodes(count * envs_each)
        super().__init__(config, resources, learner, self._begun)

        folder = resources.opened(TemporaryDirectory(prefix="a3c-", ignore_cleanup_errors=True))
        self._shared = SharedModel(architecture, file := Path(folder, "model"))
        self._shared.load(self.model.state())
        self._remotes = []
        for number in range(count):
            numbers = range(number * envs_each, (number + 1) * envs_each)
            index, begun = device.index if device else None, self._begun.counts[numbers]
            setup = Setup(config, facts, resources.backend, index, file, numbers, begun)
            child = resources.opened(closing(RestartingChild(resources.listener, core_limits(1))))
            self._remotes.append(Remote(number + 1, setup, child))
        resources.opened(closing(self))
        resources.env_closers.append(lambda: self._close_envs(self._patience))
        rollout_seconds = facts.step_seconds * config.rollout_steps * envs_each
        self._patience = max(SILENCE_SECONDS, SILENT_ROLLOUTS * rollout_seconds)

    def iterate(self, number: int, budget_used: float) -> Iteration:
        started, lr = time.perf_counter(), self.learning_rate(budget_used)
        settings = update_settings(self.config.model_copy(update=AS_PPO), lr, budget_used)
        self._send(orders := Orders(self.normaliser, self.shaping(budget_used), settings))
        reports = self._wait_for_reports()
        self._send(orders._replace(normaliser=self.normaliser))

        self._number, self._latest = number, reports[-1]
        self.model.load(state := self._shared.state())
        self.weights = state.weights
        updates = [update for report in reports for update in report.updates]
        means = np.mean([(*update.losses, *update[1:]) for update in updates], axis=0).tolist()
        mean = UpdateReport(Losses(*means[:-2]), *means[-2:])
        self._check_finite([mean])
        seconds, share = time.perf_counter() - started, self._latest.collecting_share
        episodes = [episode for report in reports for episode in report.episodes]
        iteration = self._iteration(mean, episodes, lr, share * seconds, (1 - share) * seconds)
        # No sample is learned from twice, so these are always zero.
        metrics = {k: v for k, v in iteration.metrics.items() if k not in Losses._fields[-2:]}
        return replace(iteration, steps=sum(each.steps for each in reports), metrics=metrics)

    def _send(self, orders: Orders) -> None:
        for remote in self._remotes:
            setup = replace(remote.setup, episodes=self._begun.counts[remote.setup.numbers])
            remote.heard_at = remote.heard_at if remote.calls else awake_seconds()
            while len(remote.calls) < QUEUED_ORDERS:
                remote.calls.append((remote.child.submit(work, setup, orders), orders))

    def _wait_for_reports(self) -> list[Report]:
        """Those that are ready, once any is."""
        reports: list[Report] = []
        while not reports:
            self.resources.while_playing()
            wait([remote.calls[0][0] for remote in self._remotes], WAKE_SECONDS, FIRST_COMPLETED)
            for remote in self._remotes:
                while remote.calls and remote.calls[0][0].done():
                    reports.append(self._take_report(remote))
                if (silence := awake_seconds() - remote.heard_at) > self._patience:
                    raise EnvError(f"worker {remote.number} has not answered for {silence:.0f} s")
        return reports

    def _take_report(self, remote: Remote) -> Report:
        call, orders = remote.calls.popleft()
        try:
            report = call.result()
        except ChildError as crash:
            raise EnvError(f"worker {remote.number} is dead: {crash}") from crash
        remote.heard_at, self._begun.counts[remote.setup.numbers] = awake_seconds(), report.begun
        # Other reports have moved the mean since these sums were taken about it.
        (sums, squares), moved = report.centred_sums, self.normaliser.mean - orders.normaliser.mean
        squares = squares - moved * (2 * sums - report.steps * moved)
        sums, pixels = sums - report.steps * moved, self.model.architecture.actor.torso.pixels
        self.normaliser = self.normaliser.updated(report.steps, sums, squares, pixels)
        return report

    def _close_envs(self, seconds: float) -> None:
        wait([remote.child.submit(close_envs) for remote in self._remotes], seconds)

    def close(self) -> None:
        """Envs get to clean up, unless their worker is stuck."""
        self._close_envs(CLOSING_SECONDS)

    def prepare_check(self) -> Check:
        self.learner.set_rollout(self._latest.last_rollout)
        self._acting_weights = self._latest.last_weights
        return super().prepare_check()

    def start_from(self, state: Tensors, trained_with: Config) -> None:
        super().start_from(state, trained_with)
        self._shared.load(self.model.state())

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        # The number of workers, and so of envs, may differ from one machine to the next.
        counts = self._begun.counts
        super().load(state, with_envs)
        self._begun.counts = np.full_like(counts, self._begun.counts.max())
        self._shared.load(self.model.state())
