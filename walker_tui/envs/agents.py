"""The agents of a PettingZoo parallel env, and which policy plays each."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.envs.actions import Actions
from walker_tui.envs.observations import ObservationLayout
from walker_tui.errors import InputError

ROSTER_TENSOR = "roster"
POLICY_PREFIX = "policy/"  # of the metrics of one policy, as in policy/runner/return
POLICY_NAME = r"\w[\w-]{0,39}"  # safe in a file's name and in a CSV's header
MOST_AGENTS, MOST_POLICIES = 10_000, 32
FIGURES = ("is_present", "reward", "terminated", "truncated", "score")


def kind_of(agent: str) -> str:
    """Its name without the number, as `runner` for `runner_17`."""
    return re.sub(r"[_ -]?\d+$", "", agent) or "agent"


def listed(names: Sequence[str], most: int = 6) -> str:
    return ", ".join([*names[: most - 1], "...", names[-1]] if names[most:] else names)


@dataclass(frozen=True, eq=False)
class AgentSpaces:
    observations: ObservationLayout
    actions: Actions

    def __str__(self) -> str:
        return f"{self.observations.size} observations and {self.actions}"

    @cached_property
    def _key(self) -> tuple[Any, ...]:
        tensors = self.actions.tensors().items()
        return self.observations, *((name, a.shape, *a.ravel().tolist()) for name, a in tensors)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AgentSpaces) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


@dataclass(frozen=True)
class Agents:
    """One step of all the agents is a table with a row for each, and so are their actions.

    An agent that is not present observes zeros. Rows are padded to the widest agent's.
    """

    names: tuple[str, ...]
    spaces: tuple[AgentSpaces, ...]
    are_rivals: bool = False  # unless the config says otherwise

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def observation_size(self) -> int:
        return max(each.observations.size for each in self.spaces)

    @cached_property
    def choices(self) -> int:
        return max(sum(each.actions.choice_counts) for each in self.spaces)

    @cached_property
    def action_width(self) -> int:
        return max(each.actions.width for each in self.spaces)

    @cached_property
    def row(self) -> np.dtype[Any]:
        """`is_present` says that it acts next, and `score` is its return so far."""
        arrays = [
            ("observation", "f4", (self.observation_size,)),
            ("forbidden", "f4", (self.choices,)),
        ]
        return np.dtype([*arrays, *((name, "f4") for name in FIGURES)])

    def rows(self, flat: Array) -> Array:
        """Flat tables as [..., agent] of `row`."""
        return np.ascontiguousarray(flat, np.float32).view(self.row)


@dataclass(frozen=True)
class Roster:
    agents: tuple[str, ...]
    policies: tuple[str, ...]  # for each agent
    are_rivals: bool

    @cached_property
    def members(self) -> dict[str, Array]:
        """The numbers of each policy's agents."""
        policies = np.array(self.policies)
        return {name: np.flatnonzero(policies == name) for name in dict.fromkeys(self.policies)}

    def policy_for(self, name: object) -> str:
        """`name` is a policy's or an agent's."""
        if (name := str(name)) in self.members:
            return name
        if name not in self.agents:
            known = f"The policies are {listed([*self.members], MOST_POLICIES)}"
            raise InputError(f"no policy or agent is named {name!r}. {known}")
        return self.policies[self.agents.index(name)]

    def tensors(self) -> Tensors:
        return {ROSTER_TENSOR: np.frombuffer(json.dumps(asdict(self)).encode(), np.uint8)}

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> "Roster":
        stored = json.loads(tensors[ROSTER_TENSOR].tobytes())
        agents, policies = zip(*zip(stored["agents"], stored["policies"], strict=True), strict=True)
        if not all(re.fullmatch(POLICY_NAME, name) for name in policies):
            raise ValueError("a policy's name is not plain")
        return cls(agents, policies, bool(stored["are_rivals"]))


def assign_policies(agents: Agents, wishes: Mapping[str, str], are_rivals: bool | None) -> Roster:
    """`wishes` map names or patterns to policies. The first that matches an agent counts."""
    for pattern in wishes:
        if not any(_matches(agent, pattern) for agent in agents.names):
            raise InputError(f"agents.policies: {pattern!r} matches none of {listed(agents.names)}")
    policies = tuple(
        next((name for pattern, name in wishes.items() if _matches(agent, pattern)), usual)
        for agent, usual in zip(agents.names, _usual_policies(agents), strict=True)
    )
    if (count := len(set(policies))) > MOST_POLICIES:
        raise InputError(
            f"these agents would have {count} policies, but the limit is {MOST_POLICIES}: "
            "let some share one in agents.policies"
        )
    roster = Roster(agents.names, policies, agents.are_rivals if are_rivals is None else are_rivals)
    for name, (first, *others) in roster.members.items():
        for other in (each for each in others if agents.spaces[each] != agents.spaces[first]):
            pair = (f"{agents.names[n]} ({agents.spaces[n]})" for n in (first, other))
            raise InputError(
                f"{' and '.join(pair)} cannot share the policy {name}, since their spaces differ: "
                "set agents.policies"
            )
    return roster


def _matches(agent: str, pattern: str) -> bool:
    return pattern in (agent, kind_of(agent)) or fnmatchcase(agent, pattern)


def _usual_policies(agents: Agents) -> list[str]:
    """One for each kind. Where a kind's spaces differ, the first agent with each names a policy."""
    firsts: dict[str, dict[AgentSpaces, str]] = {}
    for agent, spaces in zip(agents.names, agents.spaces, strict=True):
        firsts.setdefault(kind_of(agent), {}).setdefault(spaces, agent)
    names = (
        kind_of(agent) if len(own := firsts[kind_of(agent)]) == 1 else own[spaces]
        for agent, spaces in zip(agents.names, agents.spaces, strict=True)
    )
    return [re.sub(r"^-|[^\w-]", "_", name)[:40] for name in names]
