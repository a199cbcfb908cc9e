"""A device env with many agents: see env/agents.cl."""

from functools import cached_property

import numpy as np

from walker_tui.arrays import Array, Tensors, group, grouped
from walker_tui.cl.device import Buffer, Device, Event
from walker_tui.cl.envs import ResidentEnvs
from walker_tui.cl.lanes import from_lanes, to_lanes
from walker_tui.cl.rollout import endings_struct
from walker_tui.envs.actions import unpack_legal
from walker_tui.envs.agents import FIGURES, Agents
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.transition import Transition
from walker_tui.structs import Field, Source, Struct

SAVED_FIELDS, AGENTS_GROUP = ("is_present", "score"), "agents"


def agents_of(kind: DeviceEnv) -> Agents:
    assert kind.facts.agents
    return kind.facts.agents


def mask_words(kind: DeviceEnv) -> int:
    return -(-agents_of(kind).choices // 32) if kind.has_masks else 0


def agent_struct(kind: DeviceEnv) -> Struct:
    """All that passes between an env's kernels and a policy's. They are [block][agent] of it."""
    agents = agents_of(kind)
    members = [
        # For the next step
        Field("is_present", dtype="i4"),
        Field("steps", dtype="i4"),  # of the episode so far
        Field("score"),
        Field("observation", (agents.observation_size,)),
        Field("forbidden", (mask_words(kind),), "u4"),
        Field("action", (agents.action_width,)),
        # Of the last step, which may have ended the episode
        Field("reward"),
        Field("terminated", dtype="i4"),
        Field("truncated", dtype="i4"),
        Field("final_observation", (agents.observation_size,)),
    ]
    return Struct("Agent", members)


class AgentEnvs(ResidentEnvs):
    """A policy's kernel may fill in the actions, or the host may step them as `Envs`."""

    def __init__(
        self, device: Device, kind: DeviceEnv, count: int, seed: int, step_limit: int | None = None
    ) -> None:
        super().__init__(device, kind, count, seed, step_limit)
        self.step_limit = min(self.step_limit, kind.facts.step_limit or self.step_limit)
        self._device, self.agents, self.struct = device, agents_of(kind), agent_struct(kind)
        shape = (self.blocks, len(self.agents))
        self.agent_buffer = device.buffer("envs", self.struct.dtype(self.lanes), *shape)
        self._returns = device.buffer("envs", "f4", *shape, self.lanes)
        self._returns.write(np.full(self._returns.shape, np.nan, np.float32))
        self._kernels = self.build(device, [], {})

    def sources(self) -> list[Source]:
        return [
            *(self.struct, endings_struct(self.kind), *self.kind.kernel_files),
            *("env/state_size.cl", self._struct, "env/episodes.cl", "env/agents.cl"),
        ]

    def defines(self) -> dict[str, object]:
        return super().defines() | {
            "AGENTS": len(self.agents),
            "OBSERVATIONS": self.agents.observation_size,
            "ACTION_WIDTH": self.agents.action_width,
            "MASK_WORDS": mask_words(self.kind),
        }

    def new_endings(self, steps: int) -> Buffer:
        dtype = endings_struct(self.kind).dtype(self.lanes)
        return self._device.buffer("rollout", dtype, steps, self.blocks)

    def queue_start(self) -> None:
        self._kernels["start_envs"](self.blocks, self.buffer, self.agent_buffer, self.seed)
        self._queue_observing()

    def _queue_observing(self) -> Event:
        groups = self._device.shape.groups
        return self._kernels["observe_agents"](groups, self.buffer, self.agent_buffer, self.blocks)

    def queue_step(self, endings: Buffer, step: int, observes_final: bool) -> None:
        """It notes the episodes that end in that row of `endings`."""
        self._kernels["step_envs"](
            *(self.blocks, self.buffer, self.agent_buffer, self._returns, endings),
            *(step, self.seed, self.step_limit, int(observes_final)),
        )
        self._queue_observing()

    def last_returns(self) -> Array:
        """[env, agent] in each env's last whole episode. They are NaN before the first."""
        return from_lanes(self._returns.read(), self.count)

    def state(self) -> Tensors:
        agents = self.agent_buffer.read()
        own = {name: from_lanes(agents[name], self.count) for name in SAVED_FIELDS}
        return super().state() | grouped(AGENTS_GROUP, own)

    def load(self, state: Tensors) -> None:
        super().load(state)
        agents = np.zeros(self.agent_buffer.shape, self.agent_buffer.dtype)
        for name, saved in group(AGENTS_GROUP, state).items():
            agents[name] = to_lanes(saved, self.lanes)
        self.agent_buffer.write(agents)

    # From the host, in the same tables as a `JointEnv`'s

    @cached_property
    def _endings(self) -> Buffer:
        return self.new_endings(1)

    def _read_rows(self) -> Array:
        self._latest = latest = self.agent_buffer.read()
        rows = np.zeros((self.count, len(self.agents)), self.agents.row)
        for name in ("observation", *FIGURES):
            values = from_lanes(latest[name], self.count)
            rows[name] = values if values.dtype == np.float32 else values != 0
        if self.kind.has_masks:
            words = from_lanes(latest["forbidden"], self.count)
            rows["forbidden"] = ~unpack_legal(words, self.agents.choices)
        return rows

    def observe(self) -> Array:
        self.queue_start()
        return self._read_rows().view(np.float32)

    def legal(self, is_final: bool = False) -> None:
        """The tables say."""

    def step(self, actions: Array) -> Transition:
        self._latest["action"] = to_lanes(actions.astype(np.float32), self.lanes)
        self.agent_buffer.write(self._latest)
        self.queue_step(self._endings, 0, observes_final=True)
        final = rows = self._read_rows()
        endings = self._endings.read()[0]
        score, length = (from_lanes(endings[name], self.count) for name in ("score", "steps"))
        if (ended := length > 0).any():
            final, seen = rows.copy(), from_lanes(self._latest["final_observation"], self.count)
            final["observation"][ended] = seen[ended]
            final["score"][ended] = self.last_returns()[ended]
            final["is_present"][ended] = final["forbidden"][ended] = 0
        is_cut = final["truncated"].max(axis=1) > 0
        return Transition(
            observation=rows.view(np.float32),
            final_observation=final.view(np.float32),
            reward=final["reward"].mean(axis=1),
            score=score,
            length=np.where(ended, length, from_lanes(self._latest["steps"][:, 0], self.count)),
            terminated=ended & ~is_cut,
            truncated=is_cut,
            info={},
        )
