"""Collects rollouts step by step, acting with a NumPy copy of the policy."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from walker_tui.algorithms.ppo.data import (
    ROLLOUT_FIELDS,
    Learner,
    Rollout,
    mask_words,
)
from walker_tui.algorithms.ppo.horizon import TimeLimit
from walker_tui.algorithms.ppo.networks import critic_of
from walker_tui.arrays import Array, Tensors
from walker_tui.engine.data.env_groups import EnvGroups
from walker_tui.envs.actions import Actions, pack_forbidden
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Envs, Episode, Transition, finite
from walker_tui.networks.description import Architecture
from walker_tui.networks.in_numpy import action_distribution, forward
from walker_tui.networks.normaliser import Normaliser

ACTION_STREAM = 100


class Decision(NamedTuple):
    observation: Array
    inputs: Array
    action: Array
    log_prob: Array
    forbidden: Array


class Collected(NamedTuple):
    rollout: Rollout
    episodes: list[Episode]
    centred_sums: Array  # for the normaliser's update
    lengths: Array  # [step, env]: of the episodes so far
    timed_out: Array


@dataclass(frozen=True)
class RolloutPlayer:
    """All that a rollout needs but the envs, which may be in another process."""

    architecture: Architecture
    weights: Tensors
    actions: Actions
    normaliser: Normaliser
    shaping: Shaping
    steps: int
    seed: int
    number: int  # of the update

    def __call__(self, envs: Envs, first_env: int) -> Collected:
        random = np.random.default_rng([self.seed, ACTION_STREAM, self.number, first_env])
        observation = finite(envs.observe(), "an observation")
        decisions, transitions = [], []
        for _ in range(self.steps):
            decisions.append(self.decide(observation, envs.legal(), random))
            transitions.append(envs.step(self.actions.to_env(decisions[-1].action)))
            observation = finite(transitions[-1].observation, "an observation")
        after = Transition.stacked(transitions)
        return self.collected(decisions, after, np.ones(after.reward.shape, bool))

    def decide(
        self, observation: Array, legal: Array | None, random: np.random.Generator
    ) -> Decision:
        inputs = self.normaliser.apply(observation)
        distribution = action_distribution(self.architecture, self.weights, inputs, legal)
        action = distribution.sample(random)
        shape = (len(observation), mask_words(self.architecture))
        forbidden = np.zeros(shape, np.uint32) if legal is None else pack_forbidden(legal)
        return Decision(observation, inputs, action, distribution.log_prob(action), forbidden)

    def collected(self, decisions: list[Decision], after: Transition, acted: Array) -> Collected:
        """`after` and `acted` are [step, env]. Only an agent that acted gives a sample."""
        raw, inputs, action, log_prob, forbidden = map(np.array, zip(*decisions, strict=True))
        finite(after.reward, "a reward")
        terminal = self.shaping.is_terminal(after)
        cut_off = after.ended & ~terminal
        cut_off[-1] = ~terminal[-1]
        cut_off_states = finite(after.final_observation[cut_off], "an observation")
        bootstrap_value = np.zeros(acted.shape, np.float32)
        bootstrap_value[cut_off] = self._values(self.normaliser.apply(cut_off_states))
        rollout = Rollout(
            observation=inputs,
            action=action,
            log_prob=log_prob,
            value=acted * self._values(inputs),
            horizon=np.ones(acted.shape, np.float32),
            reward=acted * self.shaping.rewards(after),
            continues=(~(after.ended | cut_off)).astype(np.float32),
            bootstrap_value=bootstrap_value,
            forbidden=forbidden,
            weight=acted.astype(np.float32),
        )
        sums = self.normaliser.centred_sums(raw[acted])
        return Collected(rollout, after.episodes(), sums, after.length, after.truncated)

    def _values(self, inputs: Array) -> Array:
        (values,) = forward(critic_of(self.architecture), self.weights, inputs)
        return values[..., 0]


def joined_rollout(
    parts: list[Collected], limit: TimeLimit | None, reward_clip: float
) -> tuple[Rollout, TimeLimit | None]:
    """Of all the groups of envs. They may have shown what the time limit is."""
    by_field = ([getattr(part.rollout, name) for part in parts] for name in ROLLOUT_FIELDS)
    rollout = Rollout(*(np.concatenate(arrays, axis=1) for arrays in by_field))
    rollout = replace(rollout, reward=rollout.reward.clip(-reward_clip, reward_clip))
    if limit is None:
        return rollout, None
    lengths = np.hstack([part.lengths for part in parts])
    timed_out = np.hstack([part.timed_out for part in parts])
    limit = limit.after_seeing(lengths, timed_out)
    return limit.applied(rollout, lengths, timed_out), limit


class HostCollector:
    def __init__(
        self,
        learner: Learner,
        envs: EnvGroups,
        actions: Actions,
        steps: int,
        seed: int,
        limit: TimeLimit | None = None,
        reward_clip: float = math.inf,
    ) -> None:
        """Without a `limit`, time-outs bootstrap."""
        self._learner, self.envs, self._limit = learner, envs, limit
        self._actions, self._steps, self._seed = actions, steps, seed
        self._reward_clip = reward_clip

    def collect(
        self, normaliser: Normaliser, number: int, shaping: Shaping
    ) -> tuple[list[Episode], Normaliser]:
        model = self._learner.model
        player = RolloutPlayer(
            model.architecture,
            model.weights(),
            self._actions,
            normaliser,
            shaping,
            self._steps,
            self._seed,
            number,
        )
        parts = self.envs.map(player)
        rollout, self._limit = joined_rollout(parts, self._limit, self._reward_clip)
        self._learner.set_rollout(rollout)
        sums, squares = np.sum([part.centred_sums for part in parts], axis=0)
        episodes = [episode for part in parts for episode in part.episodes]
        return episodes, normaliser.updated(rollout.reward.size, sums, squares)
