"""A PettingZoo parallel env as one Gymnasium env, so that workers, tests and viewers can use it."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from walker_tui.arrays import Array
from walker_tui.envs.agents import MOST_AGENTS, Agents, AgentSpaces, kind_of
from walker_tui.envs.observations import MASK_KEY
from walker_tui.errors import InputError
from walker_tui.host.contract import ContractError, checked_results, described, one_number
from walker_tui.host.flat_env import FlatSpaces
from walker_tui.host.spaces import actions_of, layout_of

RESET_RESULTS = ("observations", "infos")
STEP_RESULTS = ("observations", "rewards", "terminations", "truncations", "infos")


def is_pettingzoo(thing: Any, interface: str = "ParallelEnv") -> bool:
    """For an env or a class. It cannot be one unless PettingZoo has been imported."""
    library = sys.modules.get("pettingzoo")
    kind = thing if isinstance(thing, type) else type(thing)
    return library is not None and issubclass(kind, getattr(library, interface))


class _JointActions(spaces.Box):
    """It samples from the agents' own spaces."""

    def __init__(self, env: "JointEnv") -> None:
        self._env, agents = env, env.agents
        super().__init__(-np.inf, np.inf, (len(agents), agents.action_width), np.float64)

    def seed(self, seed: int | None = None) -> Any:
        self._env.seed_random_actions(seed or 0)
        return super().seed(seed)

    def sample(self, *_: Any, **__: Any) -> Array:
        return self._env.random_actions(self._env.rows, np.arange(len(self._env.agents)))


class JointEnv(gymnasium.Env[Array, Array]):
    """It observes and acts in the tables of `Agents`. Its reward is the mean of all the agents'."""

    def __init__(self, env: Any) -> None:
        self.parallel, self._ids = env, list(env.possible_agents)
        names = tuple(map(str, self._ids))
        if not 0 < len(set(names)) == len(names) <= MOST_AGENTS:
            wanted = f"from 1 to {MOST_AGENTS:,} different names"
            raise ContractError(f"possible_agents has {len(names):,}, but should have {wanted}")
        self._acting: list[int] = []
        self._numbers = {agent: number for number, agent in enumerate(self._ids)}
        self._flat, described_spaces = zip(*self._read_spaces(), strict=True)
        self._scripts: Mapping[str, Callable[[Array], Any]] = getattr(env.unwrapped, "scripts", {})
        self.agents = agents = Agents(names, described_spaces, bool(self._scripts))
        self._kinds = np.array([*map(kind_of, names)])

        self.rows = np.zeros(len(agents), agents.row)
        self.observation_space = spaces.Box(-np.inf, np.inf, self._table().shape, np.float32)
        self.action_space = _JointActions(self)
        self.metadata = dict(getattr(env, "metadata", {}))
        self.render_mode = getattr(env.unwrapped, "render_mode", None)
        cycles = getattr(env.unwrapped, "max_cycles", None)
        self.step_limit = cycles if isinstance(cycles, int) and cycles > 0 else None

    def _read_spaces(self) -> list[tuple[FlatSpaces, AgentSpaces]]:
        """Agents often share the very same spaces, and those are read once."""
        env = self.parallel
        pairs = [(env.observation_space(agent), env.action_space(agent)) for agent in self._ids]
        known = {}
        for agent, (seen, moves) in zip(self._ids, pairs, strict=True):
            if (key := (id(seen), id(moves))) not in known:
                try:
                    own = AgentSpaces(layout_of(seen), actions_of(moves))
                except InputError as error:
                    raise ContractError(f"for {agent}, {error}") from error
                known[key] = FlatSpaces(seen, moves), own
        return [known[id(seen), id(moves)] for seen, moves in pairs]

    def _table(self) -> Array:
        return self.rows.view(np.float32)

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        results = self.parallel.reset(seed=seed)
        observations, infos = checked_results("reset", results, RESET_RESULTS)
        if seed is not None:
            self.seed_random_actions(seed)
        self.rows, self._scores = np.zeros_like(self.rows), np.zeros(len(self.rows))
        self._observe(self._by_agent("observations", observations), infos)
        if not self._acting:
            raise ContractError("reset() leaves no agent in `agents`")
        return self._table(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        observations, *figures, infos = checked_results(
            "step", self.parallel.step(self._own_actions(action)), STEP_RESULTS
        )
        self.rows = rows = np.zeros_like(self.rows)
        rewards, terminated, truncated = (
            self._column(name, each) for name, each in zip(STEP_RESULTS[1:], figures, strict=False)
        )
        self._scores += rewards
        rows["reward"], rows["score"], rows["terminated"] = rewards, self._scores, terminated != 0
        rows["truncated"] = (truncated != 0) & (terminated == 0)
        acted = self._acting
        self._observe(self._by_agent("observations", observations), infos)
        # One that has gone without a word, or without a last observation, has nothing to come.
        for number in set(acted).difference(self._acting):
            if not (rows["truncated"][number] and self._ids[number] in observations):
                rows["terminated"][number], rows["truncated"][number] = 1, 0
        is_over, is_cut = not self._acting, bool(rows["truncated"].any())
        return self._table(), rewards.mean(), is_over and not is_cut, is_over and is_cut, {}

    def _by_spaces(self, numbers: list[int]) -> dict[FlatSpaces, list[int]]:
        """A crowd is converted a group at a time, which is several times quicker."""
        groups: dict[FlatSpaces, list[int]] = {}
        for number in numbers:
            groups.setdefault(self._flat[number], []).append(number)
        return groups

    def _own_actions(self, table: Array) -> dict[Any, Any]:
        actions: dict[int, Any] = {}
        for flat, numbers in self._by_spaces(self._acting).items():
            actions.update(zip(numbers, flat.each_as_the_env_takes(table[numbers]), strict=True))
        return {self._ids[number]: actions[number] for number in self._acting}

    def _by_agent(self, name: str, values: Any) -> Mapping[Any, Any]:
        if not isinstance(values, Mapping):
            raise ContractError(f"its {name} should be a dict by agent, not {described(values)}")
        if strays := values.keys() - self._numbers.keys():
            raise ContractError(f"its {name} name {strays.pop()!r}, which possible_agents does not")
        return values

    def _column(self, name: str, values: Any) -> Array:
        column = np.zeros(len(self._ids))
        for agent, value in self._by_agent(name, values).items():
            if value is not False:
                number = value if type(value) is float else one_number(name[:-1], value)
                column[self._numbers[agent]] = number
        return column

    def _observe(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any]) -> None:
        rows, ids = self.rows, self._ids
        listed = self._by_agent("agents", dict.fromkeys(self.parallel.agents))
        rows["is_present"][[self._numbers[agent] for agent in listed]] = 1
        rows["is_present"][rows["terminated"] + rows["truncated"] > 0] = 0
        self._acting = np.flatnonzero(rows["is_present"]).tolist()
        for agent in (ids[number] for number in self._acting if ids[number] not in observations):
            raise ContractError(f"{agent} is among its agents, but has no observation")
        cut_off = [n for n in np.flatnonzero(rows["truncated"]).tolist() if ids[n] in observations]
        for flat, numbers in self._by_spaces(self._acting + cut_off).items():
            seen = [observations[ids[number]] for number in numbers]
            if any(infos.values()) or not all(map(flat.is_plain, seen)):
                seen = [self._read(n, each, infos) for n, each in zip(numbers, seen, strict=True)]
            values = np.reshape(seen, (len(seen), -1))
            rows["observation"][numbers, : values.shape[1]] = values

    def _read(self, number: int, observation: Any, infos: Mapping[Any, Any]) -> Array:
        """Checks and flattens one agent's observation, and notes its mask."""
        flat, agent, row = self._flat[number], self._ids[number], self.rows[number]
        try:
            checked, mask = flat.checked(observation), infos.get(agent, {}).get(MASK_KEY)
            legal = flat.legal(mask, checked, has_ended=not row["is_present"])
        except ContractError as error:
            raise ContractError(f"for {agent}, {error}") from error
        if legal is not None and row["is_present"]:
            row["forbidden"][: len(legal)] = ~legal
        return np.asarray(flat.flat(checked))

    def seed_random_actions(self, seed: int) -> None:
        for number, flat in enumerate(dict.fromkeys(self._flat)):
            flat.action_space.seed(seed * MOST_AGENTS + number)

    def random_actions(self, rows: Array, numbers: Array) -> Array:
        """A row of actions for each of `rows`, which are those of the agents so numbered."""
        actions = np.zeros((len(rows), self.agents.action_width))
        for action, forbidden, number in zip(actions, rows["forbidden"], numbers, strict=True):
            flat = self._flat[number]
            legal = forbidden[: flat.choices] == 0 if forbidden.any() else None
            drawn = np.ravel(flat.random_action(legal))
            action[: len(drawn)] = drawn
        return actions

    def scripted_actions(self, rows: Array, numbers: Array) -> Array:
        """Likewise. A kind of agent for which the env has no script acts at random."""
        actions, kinds = np.zeros((len(rows), self.agents.action_width)), self._kinds[numbers]
        for kind in dict.fromkeys(kinds.tolist()):
            own = kinds == kind
            if script := self._scripts.get(kind):
                spaces_of_kind = self.agents.spaces[numbers[own][0]]
                seen = rows["observation"][own, : spaces_of_kind.observations.size]
                width = spaces_of_kind.actions.width
                actions[own, :width] = np.reshape(script(seen), (len(seen), width))
            else:
                actions[own] = self.random_actions(rows[own], numbers[own])
        return actions

    def render(self) -> Any:
        return self.parallel.render()

    def close(self) -> None:
        self.parallel.close()
