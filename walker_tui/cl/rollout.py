"""Device envs and a network in one kernel: see acting.cl."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.cl.device import Argument, Buffer, Event, Kernel
from walker_tui.cl.envs import ResidentEnvs
from walker_tui.cl.lanes import from_lanes
from walker_tui.cl.nn.model import DeviceModel
from walker_tui.cl.nn.policy_heads import DISTRIBUTIONS, distribution_defines
from walker_tui.cl.shape import FILLING_ROWS
from walker_tui.envs.actions import ActionBounds, Actions, ChoiceArray, CompositeActions
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import ENDLESS_STEPS
from walker_tui.envs.transition import Episode
from walker_tui.networks.normaliser import Normaliser
from walker_tui.structs import Field, Source, Struct

ENV_STEP_FLOPS = 40_000  # about what the heaviest built-in env takes
MOST_GPU_STEPS_PER_LAUNCH = 200  # a lone work-item is slow, however little it has to do

NORMALISER_LIMITS = ("variance_floor", "clip")
LAUNCH = Struct.of_scalars(
    "Launch", seed="u4", step_limit="i4", env_count="i4", first_step="i4", end_step="i4"
)


def endings_struct(kind: DeviceEnv) -> Struct:
    """`steps` is 0 where no episode ended."""
    return Struct(
        "Endings", [Field("score"), Field("steps", dtype="i4"), Field("info", (kind.info_numbers,))]
    )


def normaliser_struct(inputs: int) -> Struct:
    arrays = [Field("mean", (inputs,)), Field("variance", (inputs,))]
    return Struct("Normaliser", [*arrays, *map(Field, NORMALISER_LIMITS)], has_lanes=False)


def normaliser_value(normaliser: Normaliser) -> Array:
    struct = normaliser_struct(len(normaliser.mean))
    return np.array(struct.value(**{f.name: getattr(normaliser, f.name) for f in struct.fields}))


def acting_sources(model: DeviceModel, batch: int) -> list[Source]:
    """What a kernel needs to go from observations to an env's actions."""
    return [
        *model.layout.forward_sources(batch),
        *(DISTRIBUTIONS, "nn/sampling.cl"),
        *(normaliser_struct(model.architecture.inputs), "rollout/scaling.cl"),
    ]


def acting_defines(model: DeviceModel, batch: int, actions: Actions) -> dict[str, object]:
    return {
        **model.layout.defines(batch),
        **distribution_defines(model.architecture),
        "ACTION_RANGES": _action_ranges(actions),
        "ACTION_WIDTH": actions.width,
    }


class DeviceActor:
    """It plays test episodes, and launches an algorithm's own kernel that collects experience."""

    def __init__(self, model: DeviceModel, envs: ResidentEnvs, sources: Sequence[Source]) -> None:
        """`sources` are the algorithm's, and follow acting.cl."""
        self._device, self._layout, self._kind = model.device, model.layout, envs.kind
        self._group_size = self._device.shape.env_group_size
        self._batch = batch = envs.lanes * self._group_size
        self.kernels = envs.build(
            self._device,
            [
                *acting_sources(model, batch),
                *(LAUNCH, endings_struct(envs.kind), "rollout/acting.cl"),
                *sources,
            ],
            {"GROUP_SIZE": self._group_size}
            | acting_defines(model, batch, envs.kind.facts.actions),
        )
        normaliser = normaliser_struct(model.architecture.inputs)
        self.normaliser = self._device.buffer("weights", normaliser.dtype())
        self._workspaces = self._new_workspaces(envs)

    def _groups(self, envs: ResidentEnvs) -> int:
        return -(-envs.blocks // self._group_size)

    def _new_workspaces(self, envs: ResidentEnvs) -> Buffer:
        floats = self._layout.activations(self._batch).nbytes() // 4
        return self._device.buffer("scratch", "f4", self._groups(envs), floats)

    def _steps_per_launch(self, envs: ResidentEnvs, steps: int) -> int:
        shape = self._device.shape
        if not shape.is_gpu:
            return steps
        rows = shape.rows_per_launch(self._layout.flops + ENV_STEP_FLOPS)
        return max(1, min(rows // max(envs.count, FILLING_ROWS), MOST_GPU_STEPS_PER_LAUNCH))

    def set_normaliser(self, normaliser: Normaliser) -> None:
        self.normaliser.write(normaliser_value(normaliser))

    def run(
        self,
        kernel: Kernel,
        parameters: Buffer,
        envs: ResidentEnvs,
        steps: int,
        arguments: Sequence[Argument],
    ) -> list[Event]:
        """The kernel's first five arguments are those of `play`, and `arguments` follow."""
        launches = []
        if self._workspaces.shape[0] < self._groups(envs):
            self._workspaces = self._new_workspaces(envs)
        for first, end in pairwise([*range(0, steps, self._steps_per_launch(envs, steps)), steps]):
            launch = LAUNCH.value(
                seed=envs.seed,
                step_limit=envs.step_limit,
                env_count=envs.count,
                first_step=first,
                end_step=end,
            )
            shared = (parameters, self.normaliser, envs.buffer, self._workspaces, launch)
            launches.append(kernel(self._groups(envs), *shared, *arguments))
        return launches

    def new_endings(self, envs: ResidentEnvs, steps: int) -> Buffer:
        return self._device.buffer(
            "rollout", endings_struct(envs.kind).dtype(envs.lanes), steps, envs.blocks
        )

    def play(
        self, weights: Tensors, normaliser: Normaliser, count: int, seed: int
    ) -> list[Episode]:
        """Whole episodes with deterministic actions, in envs of their own."""
        step_limit = self._kind.facts.step_limit or ENDLESS_STEPS
        envs = ResidentEnvs(self._device, self._kind, count, seed, step_limit)
        endings = self.new_endings(envs, 1)
        parameters = self._device.buffer("scratch", "f4", self._layout.learned_size)
        parameters.write(self._layout.pack(weights))
        self.set_normaliser(normaliser)
        self.run(self.kernels["play"], parameters, envs, step_limit, [endings])
        return episodes_in(endings.read(), envs)


def episodes_in(endings: Array, envs: ResidentEnvs) -> list[Episode]:
    """`endings` is [step, block] of `Endings`."""
    scores, lengths = (from_lanes(endings[name], envs.count, axis=1) for name in ("score", "steps"))
    ended = lengths > 0
    columns: list[Any] = [scores[ended].tolist(), lengths[ended].tolist()]
    if envs.kind.info_numbers:
        infos = envs.kind.episode_infos(from_lanes(endings["info"], envs.count, axis=1)[ended])
        columns += [infos] if infos else []
    return list(map(Episode, *columns))


def _action_ranges(actions: Actions | ChoiceArray) -> list[list[float]]:
    """For `ACTION_RANGE` in scaling.cl."""
    if isinstance(actions, CompositeActions):
        return [row for part, _ in actions.columns for row in _action_ranges(part.space)]
    if isinstance(actions, ActionBounds):
        columns = [*actions.centre_and_half_range, *actions.limits, actions.is_whole]
    else:
        first = np.ravel(actions.first).astype(float)
        columns = [first, 1, first, first + actions.choice_counts - 1, False]
    rows: list[list[float]] = (
        np.array(np.broadcast_arrays(*columns), np.float32).reshape(5, -1).T.tolist()
    )
    return rows
