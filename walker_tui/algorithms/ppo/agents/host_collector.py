"""Collects every policy's rollout step by step, acting with NumPy copies of the policies."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from walker_tui.algorithms.ppo.agents.data import Acting, JointRollout, Share
from walker_tui.algorithms.ppo.data import Learner
from walker_tui.algorithms.ppo.horizon import TimeLimit
from walker_tui.algorithms.ppo.host_collector import (
    ACTION_STREAM,
    Collected,
    Decision,
    RolloutPlayer,
    joined_rollout,
)
from walker_tui.arrays import Array
from walker_tui.engine.data.env_groups import EnvGroups
from walker_tui.envs.agents import Agents, Roster
from walker_tui.envs.transition import Envs, Episode, Transition, finite


class Played(NamedTuple):
    by_policy: dict[str, Collected]
    episodes: list[Episode]
    last_returns: Array


@dataclass(frozen=True)
class JointPlayer:
    """To a policy's player, each of its agents in each env is an env of its own."""

    agents: Agents
    roster: Roster
    players: Mapping[str, RolloutPlayer]

    def __call__(self, envs: Envs, first_env: int) -> Played:
        first = next(iter(self.players.values()))
        random = np.random.default_rng([first.seed, ACTION_STREAM, first.number, first_env])
        decisions: dict[str, list[Decision]] = {name: [] for name in self.players}
        tables, transitions, presence = envs.observe(), [], []
        for _ in range(first.steps):
            rows = self.agents.rows(tables)
            actions = np.zeros((*rows.shape, self.agents.action_width))
            for name, player in self.players.items():
                members = self.roster.members[name]
                decisions[name].append(decision := self._decide(player, rows[:, members], random))
                own = player.actions.to_env(decision.action).reshape(len(rows), len(members), -1)
                actions[:, members, : own.shape[-1]] = own
            presence.append(rows["is_present"] != 0)
            transitions.append(envs.step(actions))
            tables = transitions[-1].observation

        after, acted = Transition.stacked(transitions), np.array(presence)
        final = self.agents.rows(after.final_observation)
        by_policy = {}
        for name, player in self.players.items():
            members = self.roster.members[name]
            own_acted = acted[..., members].reshape(first.steps, -1)
            own_after = _as_envs(after, final[..., members], own_acted, player.architecture.inputs)
            seen = own_after.final_observation
            collected = player.collected(decisions[name], own_after, seen, own_acted)
            by_policy[name] = collected._replace(episodes=[])  # the envs' own are reported
        last_returns = np.full(final.shape[1:], np.nan)
        for step, env in np.argwhere(after.ended):
            last_returns[env] = final["score"][step, env]
        return Played(by_policy, after.episodes(), last_returns)

    @staticmethod
    def _decide(player: RolloutPlayer, rows: Array, random: np.random.Generator) -> Decision:
        rows, choices = rows.ravel(), sum(player.actions.choice_counts)
        seen = finite(rows["observation"][:, : player.architecture.inputs], "an observation")
        return player.decide(seen, rows["forbidden"][:, :choices] == 0 if choices else None, random)


def _as_envs(after: Transition, final: Array, acted: Array, inputs: int) -> Transition:
    """From [step, env, agent] of rows to [step, agent of an env]."""
    members, rows = final.shape[-1], final.reshape(acted.shape)
    terminated = (rows["terminated"] != 0) | ~acted
    seen = rows["observation"][..., :inputs]
    return Transition(
        observation=seen,
        final_observation=seen,
        reward=rows["reward"],
        score=rows["score"],
        length=after.length.repeat(members, axis=1),
        terminated=terminated,
        truncated=((rows["truncated"] != 0) | after.ended.repeat(members, axis=1)) & ~terminated,
        info={},
    )


class HostCollector:
    def __init__(
        self,
        learners: Mapping[str, Learner],
        envs: EnvGroups,
        agents: Agents,
        roster: Roster,
        steps: int,
        seed: int,
        limit: TimeLimit | None,
        reward_clip: float,
    ) -> None:
        """Without a `limit`, time-outs bootstrap."""
        self._learners, self.envs, self._agents, self._roster = learners, envs, agents, roster
        self._steps, self._seed, self._reward_clip = steps, seed, reward_clip
        self._limits: dict[str, TimeLimit | None] = dict.fromkeys(learners, limit)
        self._last_returns = np.array(np.nan)

    def _player(self, name: str, acting: Acting, number: int) -> RolloutPlayer:
        model, spaces = (
            self._learners[name].model,
            self._agents.spaces[self._roster.members[name][0]],
        )
        return RolloutPlayer(
            model.architecture,
            model.weights(),
            spaces.actions,
            *acting,
            self._steps,
            self._seed,
            number,
        )

    def collect(self, acting: Mapping[str, Acting], number: int) -> JointRollout:
        players = {name: self._player(name, each, number) for name, each in acting.items()}
        parts, shares = self.envs.map(JointPlayer(self._agents, self._roster, players)), {}
        for name, learner in self._learners.items():
            own = [part.by_policy[name] for part in parts]
            rollout, self._limits[name] = joined_rollout(own, self._limits[name], self._reward_clip)
            learner.set_rollout(rollout)
            sums = np.sum([each.centred_sums for each in own], axis=0)
            shares[name] = Share(int(np.count_nonzero(rollout.weight)), sums)
        latest = np.concatenate([part.last_returns for part in parts])
        self._last_returns = np.where(np.isnan(latest), self._last_returns, latest)
        episodes = [episode for part in parts for episode in part.episodes]
        return JointRollout(shares, episodes, self._last_returns)
