"""A worker process: copy the shared weights, play a few steps, and apply their gradient."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from walker_tui.algorithms.ppo.a3c.shared import SharedModel
from walker_tui.algorithms.ppo.building import build_learner, time_limit
from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.algorithms.ppo.data import Rollout, UpdateReport, UpdateSettings
from walker_tui.algorithms.ppo.host_collector import RolloutPlayer, joined_rollout
from walker_tui.algorithms.ppo.networks import actor_and_critic
from walker_tui.arrays import Array, Tensors
from walker_tui.cl.device import Device, device_errors
from walker_tui.cl.runtime import all_devices
from walker_tui.config.schema import Backend
from walker_tui.engine.data.env_groups import host_envs
from walker_tui.engine.training.resources import Resources
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Episode
from walker_tui.host.gymnasium_envs import episode_seed
from walker_tui.networks.normaliser import Normaliser

REPORT_SECONDS = 0.1


@dataclass(frozen=True)
class Setup:
    """All that a worker is made from."""

    config: PPOConfig
    facts: EnvFacts
    backend: Backend
    device_index: int | None
    file: Path
    numbers: range  # of its envs
    episodes: Array  # that they have begun, in case this process takes a dead one's place


class Orders(NamedTuple):
    normaliser: Normaliser
    shaping: Shaping
    settings: UpdateSettings


class Report(NamedTuple):
    steps: int
    episodes: list[Episode]
    updates: list[UpdateReport]
    centred_sums: Array  # about the mean of the normaliser that it was given
    collecting_share: float  # of its time
    begun: Array  # each env's count of episodes
    last_rollout: Rollout  # these two are for validation
    last_weights: Tensors


class Worker:
    def __init__(self, setup: Setup) -> None:
        config, facts, index = setup.config, setup.facts, setup.device_index
        device = None if index is None else Device(all_devices()[index], config.opencl.lanes)
        architecture, envs = actor_and_critic(facts, config), len(setup.numbers)
        takes_bytes = architecture.takes_bytes(facts.observes_bytes)
        resources = Resources(config, facts, setup.backend, device)
        self._learner = build_learner(resources, architecture, envs, takes_bytes=takes_bytes)
        self._shared, self._limit = SharedModel(architecture, setup.file), time_limit(config, facts)
        self.envs = host_envs(facts.recipe, setup.numbers, config.seed, config.max_steps)
        self.envs.load({"episodes": setup.episodes})
        self._reward_clip = config.reward.limit
        self._player = RolloutPlayer(
            architecture,
            weights={},
            actions=facts.actions,
            normaliser=Normaliser.identity(0),
            shaping=Shaping(),
            steps=config.rollout_steps,
            seed=episode_seed(config.seed, setup.numbers.start, int(setup.episodes.sum())),
            number=0,
            state=np.zeros((envs, config.memory), np.float32) if config.memory else None,
            takes_bytes=takes_bytes,
        )

    def work(self, orders: Orders) -> Report:
        """For a moment, and at least one update."""
        started, collecting = time.perf_counter(), 0.0
        episodes, updates, sums = [], list[UpdateReport](), np.zeros(1)
        self._player = replace(self._player, normaliser=orders.normaliser, shaping=orders.shaping)
        while not updates or time.perf_counter() < started + REPORT_SECONDS:
            player, began = (
                replace(self._player, weights=self._shared.weights()),
                time.perf_counter(),
            )
            part = player(self.envs, 0)
            state = None if player.state is None else part.state
            self._player = replace(player, number=player.number + 1, state=state)
            rollout, self._limit = joined_rollout([part], self._limit, self._reward_clip)
            collecting += time.perf_counter() - began

            self._learner.model.set_weights(player.weights)
            self._learner.set_rollout(rollout)
            update, gradients = self._learner.whole_gradient(orders.settings)
            self._shared.step(gradients, orders.settings.optimiser)
            updates.append(update)
            episodes += part.episodes
            sums = sums + part.centred_sums
        return Report(
            steps=len(updates) * rollout.reward.size,
            episodes=episodes,
            updates=updates,
            centred_sums=sums,
            collecting_share=collecting / (time.perf_counter() - started),
            begun=self.envs.state()["episodes"],
            last_rollout=rollout,
            last_weights=player.weights,
        )


_own: list[Worker] = []  # in a worker's process, where it lasts from call to call


@device_errors()
def work(setup: Setup, orders: Orders) -> Report:
    if not _own:
        _own.append(Worker(setup))
    return _own[0].work(orders)


def close_envs() -> None:
    """The next orders make new ones."""
    for worker in _own:
        worker.envs.close()
