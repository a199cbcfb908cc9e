"""Collects rollouts step by step, acting with a NumPy copy of the policy."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.algorithms.ppo.data import ROLLOUT_FIELDS, Rollout, mask_words
from walker_tui.algorithms.ppo.horizon import TimeLimit
from walker_tui.algorithms.ppo.networks import critic_of
from walker_tui.arrays import Array, Tensors
from walker_tui.engine.data.env_groups import EnvGroups
from walker_tui.envs.actions import Actions, pack_forbidden
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Envs, Episode, Transition, finite, in_bytes
from walker_tui.networks.description import Architecture
from walker_tui.networks.in_numpy import distribution_from, encode, forward_dense, state_in
from walker_tui.networks.normaliser import Normaliser

ACTION_STREAM = 100


class Decision(NamedTuple):
    observation: Array
    state: Array  # the memory's, before it
    features: Array
    action: Array
    log_prob: Array
    forbidden: Array


class Collected(NamedTuple):
    rollout: Rollout
    episodes: list[Episode]
    centred_sums: Array  # for the normaliser's update
    lengths: Array  # [step, env]: of the episodes so far
    timed_out: Array
    state: Array  # the memory's, for the next rollout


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
    state: Array | None = None  # the memory's, in all of the run's envs
    takes_bytes: bool = False

    def __call__(self, envs: Envs, first_env: int) -> Collected:
        random = np.random.default_rng([self.seed, ACTION_STREAM, self.number, first_env])
        observation = finite(envs.observe(), "an observation")
        observation = observation.astype(np.uint8) if self.takes_bytes else observation
        state = None if self.state is None else self.state[first_env:][: len(observation)]
        decisions, transitions = [], []
        for _ in range(self.steps):
            decisions.append(decision := self.decide(observation, envs.legal(), random, state))
            after = envs.step(self.actions.to_env(decision.action))
            transitions.append(in_bytes(after) if self.takes_bytes else after)
            observation = finite(transitions[-1].observation, "an observation")
            if state is not None:
                state = self._state_after(decision.features, after.ended)
        after = Transition.stacked([each.without_observations() for each in transitions])
        final = (each.final_observation for each in transitions)
        return self.collected(decisions, after, final, np.ones(after.reward.shape, bool))

    def decide(
        self,
        observation: Array,
        legal: Array | None,
        random: np.random.Generator,
        state: Array | None = None,
    ) -> Decision:
        features = self._features(observation, state)
        distribution = distribution_from(self.architecture, self.weights, features, legal)
        action = distribution.sample(random)
        shape = (len(observation), mask_words(self.architecture))
        forbidden = np.zeros(shape, np.uint32) if legal is None else pack_forbidden(legal)
        state = features[:, :0] if state is None else state
        log_prob = distribution.log_prob(action)
        return Decision(observation, state, features, action, log_prob, forbidden)

    def collected(
        self, decisions: list[Decision], after: Transition, final: Iterable[Array], acted: Array
    ) -> Collected:
        """All are by step and env. `final` has the final observations.

        Only an agent that acted gives a sample.
        """
        raw, state, features, action, log_prob, forbidden = map(
            np.array, zip(*decisions, strict=True)
        )
        finite(after.reward, "a reward")
        torso, terminal = self.architecture.actor.torso, self.shaping.is_terminal(after)
        cut_off = after.ended & ~terminal
        cut_off[-1] = ~terminal[-1]
        last_seen = np.concatenate([seen[cut] for seen, cut in zip(final, cut_off, strict=True)])
        finite(last_seen, "an observation")
        bootstrap_value = np.zeros(acted.shape, np.float32)
        bootstrap_value[cut_off] = self._values(
            self._features(last_seen, state_in(torso, features)[cut_off])
        )
        rollout = Rollout(
            observation=raw if self.takes_bytes else self.normaliser.apply(raw),
            state=state,
            action=action,
            log_prob=log_prob,
            value=acted * self._values(features),
            horizon=np.ones(acted.shape, np.float32),
            reward=acted * self.shaping.rewards(after),
            continues=(~(after.ended | cut_off)).astype(np.float32),
            bootstrap_value=bootstrap_value,
            forbidden=forbidden,
            weight=acted.astype(np.float32),
            normaliser=self.normaliser if self.takes_bytes else None,
        )
        sums = self.normaliser.centred_sums(raw if acted.all() else raw[acted])
        next_state = self._state_after(features[-1], after.ended[-1])
        return Collected(rollout, after.episodes(), sums, after.length, after.truncated, next_state)

    def _features(self, observation: Array, state: Array | None) -> Array:
        inputs = self.normaliser.apply(observation)
        return encode(self.architecture.actor.torso, self.weights, inputs, state)

    def _state_after(self, features: Array, ended: Array) -> Array:
        return np.asarray(state_in(self.architecture.actor.torso, features) * ~ended[:, None])

    def _values(self, features: Array) -> Array:
        (values,) = forward_dense(critic_of(self.architecture), self.weights, features)
        return values[..., 0]


def joined_rollout(
    parts: list[Collected], limit: TimeLimit | None, reward_clip: float
) -> tuple[Rollout, TimeLimit | None]:
    """Of all the groups of envs. They may have shown what the time limit is."""
    rollouts = [part.rollout for part in parts]
    joined: dict[str, Any] = {
        n: np.hstack([getattr(each, n) for each in rollouts]) for n in ROLLOUT_FIELDS
    }
    rollout = replace(rollouts[0], **joined)
    rollout = replace(rollout, reward=rollout.reward.clip(-reward_clip, reward_clip))
    if limit is None:
        return rollout, None
    lengths = np.hstack([part.lengths for part in parts])
    timed_out = np.hstack([part.timed_out for part in parts])
    limit = limit.after_seeing(lengths, timed_out)
    return limit.applied(rollout, lengths, timed_out), limit


class Played(NamedTuple):
    rollout: Rollout
    episodes: list[Episode]
    normaliser: Normaliser  # which has taken in the rollout's observations


class HostCollector:
    def __init__(
        self,
        config: PPOConfig,
        architecture: Architecture,
        envs: EnvGroups,
        facts: EnvFacts,
        limit: TimeLimit | None = None,
    ) -> None:
        """Without a `limit`, time-outs bootstrap."""
        self._config, self._architecture, self.envs = config, architecture, envs
        self._facts, self._limit = facts, limit
        self.state = np.zeros((config.num_envs, architecture.memory_width), np.float32)

    def collect(
        self,
        weights: Tensors,
        normaliser: Normaliser,
        number: int,
        shaping: Shaping,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Played:
        config, architecture = self._config, self._architecture
        player = RolloutPlayer(
            architecture,
            weights,
            self._facts.actions,
            normaliser,
            shaping,
            config.rollout_steps,
            config.seed,
            number,
            self.state if architecture.memory_width else None,
            architecture.takes_bytes(self._facts.observes_bytes),
        )
        parts = self.envs.map(player, meanwhile)
        rollout, self._limit = joined_rollout(parts, self._limit, config.reward.limit)
        self.state = np.concatenate([part.state for part in parts])
        sums, squares = np.sum([part.centred_sums for part in parts], axis=0)
        pixels = architecture.actor.torso.pixels
        normaliser = normaliser.updated(rollout.reward.size, sums, squares, pixels)
        episodes = [episode for part in parts for episode in part.episodes]
        return Played(rollout, episodes, normaliser)
