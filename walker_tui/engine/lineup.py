"""The policies of an env with many agents, and which of them play."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from walker_tui.arrays import Array, Tensors, grouped
from walker_tui.envs.agents import Agents, AgentSpaces, Roster, listed
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import InputError

if TYPE_CHECKING:
    from walker_tui.engine.policy import Policy
    from walker_tui.host.joint_env import JointEnv

POLICIES_GROUP = "policies"  # of a checkpoint's tensors


@dataclass(frozen=True)
class Lineup:
    roster: Roster
    policies: Mapping[str, "Policy"]
    scored: str | None = None  # the policy whose agents' mean return is the score, if not all's
    scripted: frozenset[str] = frozenset()  # policies whose agents follow the env's scripts

    @cached_property
    def agents(self) -> Agents:
        spaces = {name: AgentSpaces(p.observations, p.actions) for name, p in self.policies.items()}
        return Agents(self.roster.agents, tuple(spaces[name] for name in self.roster.policies))

    def alone(self, name: str) -> "Lineup":
        """With one policy's score. Between rivals, all the other policies follow scripts."""
        name = self.roster.policy_for(name)
        others = frozenset(self.policies) - {name} if self.roster.are_rivals else frozenset()
        return replace(self, scored=name, scripted=others)

    def all_scripted(self) -> "Lineup":
        return replace(self, scripted=frozenset(self.policies))

    def act(self, tables: Array, env: "JointEnv | None") -> Array:
        """Deterministic actions for one table or a batch. `env` lends its scripts."""
        rows = self.agents.rows(tables)
        actions = np.zeros((*rows.shape, self.agents.action_width))
        for name, policy in self.policies.items():
            members = self.roster.members[name]
            *envs, places = np.nonzero(rows["is_present"][..., members])
            if not len(places):
                continue
            chosen = (*envs, members[places])
            if name in self.scripted:
                assert env
                actions[chosen] = env.scripted_actions(rows[chosen], members[places])
            else:
                seen = rows["observation"][chosen][:, : policy.observations.size]
                choices = sum(policy.actions.choice_counts)
                legal = rows["forbidden"][chosen][:, :choices] == 0 if choices else None
                own = policy.act(seen, legal).reshape(len(seen), -1)
                actions[..., : own.shape[1]][chosen] = own
        return actions

    def mean(self, figure: str, tables: Array) -> Array:
        """Of one figure of the table, over the agents that are scored."""
        members = self.roster.members[self.scored] if self.scored else slice(None)
        return np.asarray(self.agents.rows(tables)[figure][..., members].mean(-1, float))

    def lead(self, own: Array | float, of_scripts: Array | float) -> Array:
        """From two scores to how much more the scored agents earned together than their script."""
        assert self.scored
        return np.asarray(np.subtract(own, of_scripts) * len(self.roster.members[self.scored]))

    def check_fits(self, facts: EnvFacts) -> None:
        ours, theirs, env = self.agents, facts.agents, facts.recipe.id
        if theirs is None or theirs.names != ours.names:
            other = listed(theirs.names) if theirs else "one agent"
            raise InputError(f"the policies play {listed(ours.names)}, but {env} has {other}")
        for agent, own, given in zip(ours.names, ours.spaces, theirs.spaces, strict=True):
            if own != given:
                raise InputError(f"the policy of {agent} has {own}, but in {env} it has {given}")

    def tensors(self) -> Tensors:
        tensors = self.roster.tensors()
        for name, policy in self.policies.items():
            tensors |= grouped(f"{POLICIES_GROUP}.{name}", policy.tensors())
        return tensors
