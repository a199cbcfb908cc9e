"""A device env's state in device memory, and stepping it from the host."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.cl.device import Device, Kernel
from walker_tui.cl.lanes import from_lanes, to_lanes
from walker_tui.envs.actions import unpack_legal
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.transition import Transition
from walker_tui.structs import Field, Source, Struct

NO_STEP_LIMIT = 2**31 - 1
TABLES_OFFSET, VERSION = "tables_offset", "version"
FIRST_EPISODES = 2**31 - 2**28  # which leaves an int room to count on


def outcome_struct(kind: DeviceEnv) -> Struct:
    """What `step_env` returns: the fields that the task reads, and those that the kernel fills."""
    info = dict.fromkeys([*kind.facts.info_fields, *kind.info_fields])
    return Struct("Outcome", [Field("reward"), Field("terminated", dtype="i4"), *info])


def envs_struct(kind: DeviceEnv) -> Struct:
    episodes = Field("episodes", dtype="i4")  # begun so far; with the seed, it picks the next one
    members = [episodes, Field("steps", dtype="i4"), Field("score")]
    if kind.may_truncate:  # the longest episode since the first time-out, or 0 before that
        members.append(Field("time_limit", dtype="i4"))
    return Struct("Envs", [Struct("State", kind.fields), *members])


def mask_words(kind: DeviceEnv) -> int:
    return -(-sum(kind.facts.actions.choice_counts) // 32) if kind.has_masks else 0


def transition_struct(kind: DeviceEnv) -> Struct:
    observation = (kind.facts.observations.size,)
    members: list[Field | Struct] = [
        Field("observation", observation),  # after any reset
        Field("final_observation", observation),  # before it
        outcome_struct(kind),
        Field("truncated", dtype="i4"),
        Field("score"),
        Field("length", dtype="i4"),
        Field("forbidden", (mask_words(kind),), "u4"),
        Field("final_forbidden", (mask_words(kind),), "u4"),
        Field("last_info", (kind.info_numbers,)),
    ]
    return Struct("Transition", members)


class ResidentEnvs:
    """Each begins its first episode in the first kernel that uses it."""

    def __init__(
        self, device: Device, kind: DeviceEnv, count: int, seed: int, step_limit: int | None = None
    ) -> None:
        self.kind, self.count, self.seed = kind, count, seed
        self.step_limit = step_limit or kind.facts.step_limit or NO_STEP_LIMIT
        self.lanes, self.blocks = device.shape.lanes, device.shape.blocks(count)
        self._struct = envs_struct(kind)
        dtype, words = (
            self._struct.dtype(self.lanes),
            0 if kind.tables is None else len(kind.tables),
        )
        self.buffer = device.buffer("envs", dtype, self.blocks - (-4 * words // dtype.itemsize))
        self._parameters = kind.fixed_state()
        constant = {*self._parameters, TABLES_OFFSET}
        self._changing = [x for x in self._struct.fields if x.name not in constant]
        self._clear()

    def _blank_blocks(self) -> Array:
        whole = np.zeros(self.buffer.shape, self.buffer.dtype)
        blocks = whole[: self.blocks]
        for field in self._struct.fields:
            if field.name in self._parameters:
                value = np.asarray(self._parameters[field.name])
                blocks[field.name] = value if field.by_lane else value[..., None]
        if (tables := self.kind.tables) is not None:
            whole[self.blocks :].view(np.uint32)[: len(tables)] = tables
            blocks[TABLES_OFFSET] = np.arange(self.blocks, 0, -1)[:, None] * (whole.itemsize // 4)
        return whole

    def _clear(self) -> None:
        self.buffer.write(self._blank_blocks())

    def sources(self) -> list[Source]:
        before = [outcome_struct(self.kind), "env/interface.cl"]
        after = ["env/state_size.cl", self._struct, "env/episodes.cl", "env/take_step.cl"]
        stepping = [transition_struct(self.kind), "env/host_step.cl"] if self._is_stepped else []
        return cast(list[Source], [*before, *self.kind.kernel_files, *after, *stepping])

    @property
    def _is_stepped(self) -> bool:
        """A compiled env is checked in the program that trains on it, and so is compiled once."""
        return self.kind.is_compiled

    def build(
        self, device: Device, sources: Sequence[Source], defines: Mapping[str, object]
    ) -> dict[str, Kernel]:
        """A program of `sources`, which follow the env's own."""
        kernels = device.build([*self.sources(), *sources], {**defines, **self.defines()})
        if self.kind.is_compiled:
            device.stepping_kernels[self.kind] = kernels
        return kernels

    def defines(self) -> dict[str, object]:
        facts = self.kind.facts
        return self.kind.defines() | {
            "STATE_BYTES": Struct("State", self.kind.fields).nbytes(self.lanes),
            "OBSERVATIONS": facts.observations.size,
            "ACTION_WIDTH": facts.actions.width,
            "MASK_WORDS": mask_words(self.kind),
            "MAY_TRUNCATE": int(self.kind.may_truncate),
            "INFO_NUMBERS": self.kind.info_numbers,
        }

    def state(self) -> Tensors:
        """Arrays of [env, ...], the same at every lane width."""
        blocks, state = self.buffer.read(self.blocks), {}
        for field in self._changing:
            stored = blocks[field.name]
            lanes_last = np.moveaxis(stored, 1, -1) if field.by_lane else stored
            state[field.name] = from_lanes(lanes_last, self.count)
        version = np.frombuffer(self.kind.version.encode(), np.uint8)
        return state | ({VERSION: version} if version.size else {})

    def load(self, state: Tensors) -> None:
        """If the kernel has changed since, as when its env is edited, episodes begin anew."""
        whole, state = self._blank_blocks(), self.kind.migrated(state)
        is_same = bytes(state.get(VERSION, b"")) == self.kind.version.encode()
        for field in self._changing if is_same else ():
            lanes_last = to_lanes(state[field.name], self.lanes)
            stored = np.moveaxis(lanes_last, -1, 1) if field.by_lane else lanes_last
            whole[: self.blocks][field.name] = stored
        self.buffer.write(whole)


class SteppedEnvs(ResidentEnvs):
    """The device's physics under a policy that runs on the host."""

    kernel_files: tuple[str, ...] = ()
    _is_stepped = True

    def __init__(
        self, device: Device, kind: DeviceEnv, count: int, seed: int, step_limit: int | None = None
    ) -> None:
        super().__init__(device, kind, count, seed, step_limit)
        facts, transition = kind.facts, transition_struct(kind)
        self._kernels = device.stepping_kernels.get(kind) or self.build(
            device, self.kernel_files, {}
        )
        self._transitions = device.buffer("envs", transition.dtype(self.lanes), self.blocks)
        self._actions = device.buffer("envs", "f4", self.blocks, facts.actions.width, self.lanes)
        self._names = [x.name for x in transition.fields if "forbidden" not in x.name]
        outcome_masks = (f.name for f in outcome_struct(kind).fields if f.dtype == "i4")
        self._masks = ["truncated", *outcome_masks]

    def restart(self, seed: int) -> None:
        self.seed = seed
        self._clear()
        self._transitions.clear()

    def observe(self) -> Array:
        self._kernels["observe_envs"](self.blocks, self.buffer, self._transitions, self.seed)
        self._latest = self._transitions.read()
        return from_lanes(self._latest["observation"], self.count)

    def legal(self, is_final: bool = False) -> Array | None:
        if not self.kind.has_masks:
            return None
        words = from_lanes(self._latest["final_forbidden" if is_final else "forbidden"], self.count)
        return unpack_legal(words, sum(self.kind.facts.actions.choice_counts))

    def step(
        self, actions: Array, resets_next_step: bool = False, reads_infos: bool = True
    ) -> Transition:
        flat = actions.astype(np.float32).reshape(self.count, -1)
        self._actions.write(to_lanes(flat, self.lanes))
        self._kernels["step_envs"](
            self.blocks,
            self.buffer,
            self._transitions,
            self.seed,
            self._actions,
            self.step_limit,
            int(resets_next_step),
        )
        transitions = self._latest = self._transitions.read()
        arrays = {name: from_lanes(transitions[name], self.count) for name in self._names}
        arrays |= {name: arrays[name] != 0 for name in self._masks}
        common = {name: arrays.pop(name) for name in Transition._fields if name in arrays}
        numbers = arrays.pop("last_info")[common["terminated"] | common["truncated"]]
        infos = self.kind.episode_infos(numbers) if reads_infos else ()
        return Transition(**common, info=arrays, last_infos=infos)


class SeededEnvs(SteppedEnvs):
    """Each has a seed of its own, and can be reset without the others."""

    kernel_files = ("env/reset_some.cl",)

    def __init__(self, device: Device, kind: DeviceEnv, count: int, step_limit: int | None) -> None:
        super().__init__(device, kind, count, 0, step_limit)
        self._episodes = device.buffer("envs", "i4", self.blocks, self.lanes)

    def sources(self) -> list[Source]:
        return ["env/own_seeds.cl", *super().sources()]

    def reset(self, seeds: Mapping[int, int | None]) -> Array:
        """Resets the envs that `seeds` names, and returns the observations of all."""
        episodes = np.zeros(self.count, np.int32)
        for env, seed in seeds.items():
            episodes[env] = -1 if seed is None else _first_episode(seed)
        self._episodes.write(to_lanes(episodes, self.lanes))
        self._kernels["reset_some"](self.blocks, self.buffer, self._transitions, self._episodes)
        return from_lanes(self._transitions.read()["observation"], self.count)


def _first_episode(seed: int) -> int:
    return 1 + int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]) % FIRST_EPISODES
