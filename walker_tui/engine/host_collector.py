"""Collects rollouts step by step, acting with a NumPy copy of the policy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from walker_tui.engine.policy import Policy
from walker_tui.errors import EnvError
from walker_tui.model.actions import Actions
from walker_tui.model.distributions import action_distribution
from walker_tui.model.network import Architecture, Array, Tensors
from walker_tui.model.normaliser import Normaliser
from walker_tui.model.ppo import Episode, Learner, Rollout, mask_words, pack_forbidden
from walker_tui.model.shaping import Shaping
from walker_tui.model.transition import Envs, Transition

ACTION_STREAM = 100


class Harvest(NamedTuple):
    rollout: Rollout
    episodes: list[Episode]
    drift: Array  # sums of (observation - the normaliser's mean), and of its square

    def deliver(self, learner: Learner, normaliser: Normaliser) -> tuple[list[Episode], Normaliser]:
        learner.accept(self.rollout)
        return self.episodes, normaliser.updated(self.rollout.reward.size, *self.drift)


@dataclass(frozen=True)
class RolloutOrder:
    """All that a rollout needs but the envs, which may be in another process."""

    architecture: Architecture
    weights: Tensors
    actions: Actions
    steps: int
    normaliser: Normaliser
    shaping: Shaping

    def fill(self, envs: Envs, random: np.random.Generator) -> Harvest:
        observation = finite(envs.observe(), "an observation")
        shape = (self.steps, len(observation))
        forbidden = np.zeros((*shape, mask_words(self.architecture)), np.uint32)
        choices, transitions = [], []
        for step in range(self.steps):
            inputs, legal = self.normaliser.apply(observation), envs.legal()
            if legal is not None:
                forbidden[step] = pack_forbidden(legal)
            chances = action_distribution(self.architecture, self.weights, inputs, legal)
            action = chances.sample(random)
            choices.append((observation, inputs, action, chances.log_prob(action)))
            transitions.append(envs.step(self.actions.to_env(action)))
            observation = finite(transitions[-1].observation, "an observation")
        raw, inputs, action, log_prob = map(np.array, zip(*choices, strict=True))
        after = Transition(*map(np.array, zip(*transitions, strict=True)))
        finite(after.reward, "a reward")

        ended, no_future = after.terminated | after.truncated, self.shaping.has_no_future(after)
        cut_off = ended & ~no_future
        cut_off[-1] = ~no_future[-1]
        cut_off_states = finite(after.final_observation[cut_off], "an observation")
        tail_value = np.zeros(shape, np.float32)
        tail_value[cut_off] = self._values(self.normaliser.apply(cut_off_states))
        rollout = Rollout(
            observation=inputs,
            action=action,
            log_prob=log_prob,
            value=self._values(inputs),
            reward=self.shaping.rewards(after),
            carries_on=(~(ended | cut_off)).astype(np.float32),
            tail_value=tail_value,
            forbidden=forbidden,
        )
        episodes = list(map(Episode, after.score[ended].tolist(), after.length[ended].tolist()))
        centred = raw.reshape(-1, raw.shape[-1]) - self.normaliser.mean
        return Harvest(rollout, episodes, np.array([centred.sum(0), (centred**2).sum(0)]))

    def _values(self, inputs: Array) -> Array:
        return self.architecture.forward(self.weights, "critic", inputs)[..., 0]


def action_noise(seed: int, number: int, first_env: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, ACTION_STREAM, number, first_env])


class HostCollector:
    """With envs in this process."""

    def __init__(self, learner: Learner, envs: Envs, actions: Actions, steps: int, seed: int):
        self._learner, self.envs = learner, envs
        self._actions, self._steps, self._seed = actions, steps, seed

    def collect(
        self, normaliser: Normaliser, number: int, shaping: Shaping
    ) -> tuple[list[Episode], Normaliser]:
        networks = self._learner.architecture, self._learner.weights()
        order = RolloutOrder(*networks, self._actions, self._steps, normaliser, shaping)
        harvest = order.fill(self.envs, action_noise(self._seed, number))
        return harvest.deliver(self._learner, normaliser)


def finite(values: Array, what: str) -> Array:
    if not np.isfinite(values).all():
        raise EnvError(f"the env returned {what} that is NaN or infinite")
    return values


def play_first_episodes(policy: Policy, envs: Envs) -> list[Episode]:
    """Each env's first episode, with deterministic actions."""
    observation = envs.observe()
    episodes: dict[int, Episode] = {}
    while len(episodes) < len(observation):
        after = envs.step(policy.act(observation, envs.legal()))
        observation = after.observation
        for env in np.flatnonzero(after.terminated | after.truncated):
            episodes.setdefault(int(env), Episode(float(after.score[env]), int(after.length[env])))
    return list(episodes.values())
