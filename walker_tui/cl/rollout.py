"""Device envs and networks in one kernel: training rollouts, and test episodes."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from walker_tui.cl.device import Buffer
from walker_tui.cl.envs import ResidentEnvs
from walker_tui.cl.lanes import from_lanes
from walker_tui.cl.learner import DeviceLearner
from walker_tui.cl.shape import FILLING_ROWS
from walker_tui.model.actions import Actions, Choices
from walker_tui.model.facts import ENDLESS_STEPS
from walker_tui.model.network import Array, Tensors
from walker_tui.model.normaliser import Normaliser
from walker_tui.model.ppo import Episode
from walker_tui.model.shaping import Shaping

ENV_STEP_FLOPS = 40_000  # about a walker's
MOST_GPU_STEPS_A_LAUNCH = 200  # a lone work-item is slow, however little it has to do


def ending_dtype(lanes: int) -> np.dtype[Any]:
    """Mirrors `Endings` in rollout.cl."""
    return np.dtype([("score", "f4", (lanes,)), ("steps", "i4", (lanes,))])


class FusedCollector:
    """Fills the learner's rollout from the learner's own weights, without leaving the device."""

    def __init__(self, learner: DeviceLearner, envs: ResidentEnvs) -> None:
        self._learner, self.envs = learner, envs
        self._device = device = learner.device
        layout, observations = learner.layout, learner.architecture.observations
        self._crew = device.shape.env_crew
        defines = layout.defines(batch=envs.lanes * self._crew) | {"CREW": self._crew}
        self._kernels = device.build(
            [*envs.files(), *layout.files(), "ppo/shaping.cl", "ppo/rollout.cl"],
            defines | envs.defines() | _spans(envs.kind.facts.actions),
        )
        self._normaliser = device.buffer("weights", "f4", 2 * observations + 1)
        self._shaping = device.buffer("rollout", "f4", len(Shaping._fields))
        self._workspaces = self._new_workspaces(envs)
        self._drifts = device.buffer("rollout", "f4", envs.blocks, 2, observations)
        self._endings = device.buffer(
            "rollout", ending_dtype(envs.lanes), learner.rollout.steps, envs.blocks
        )

    def _crews(self, envs: ResidentEnvs) -> int:
        return -(-envs.blocks // self._crew)

    def _new_workspaces(self, envs: ResidentEnvs) -> Buffer:
        floats = self._learner.layout.activation_floats(batch=envs.lanes * self._crew)
        return self._device.buffer("scratch", "f4", self._crews(envs), floats)

    def _launches(self, envs: ResidentEnvs, steps: int) -> Iterator[tuple[int, int]]:
        """The first and the end step of each."""
        shape = self._device.shape
        rows = shape.rows_a_launch(2 * self._learner.layout.size + ENV_STEP_FLOPS)
        most = min(rows // max(envs.count, FILLING_ROWS), MOST_GPU_STEPS_A_LAUNCH) or 1
        return pairwise([*range(0, steps, most if shape.is_gpu else steps), steps])

    def _use(self, normaliser: Normaliser) -> None:
        self._normaliser.write(np.append(normaliser.shift_and_scale, np.float32(normaliser.clip)))

    def collect(
        self, normaliser: Normaliser, number: int, shaping: Shaping
    ) -> tuple[list[Episode], Normaliser]:
        envs, rollout = self.envs, self._learner.rollout
        self._use(normaliser)
        self._shaping.write(np.array(shaping, np.float32))
        for span in self._launches(envs, rollout.steps):
            self._kernels["collect"](
                self._crews(envs),
                *(self._learner.parameters, self._normaliser, envs.buffer, self._workspaces),
                *(envs.seed, envs.step_limit, envs.count, self._endings, *span, rollout.steps),
                *(rollout.buffer, self._drifts, number, self._shaping),
            )
        sums, squares = self._drifts.read().sum(axis=0, dtype=np.float64)
        normaliser = normaliser.updated(rollout.steps * envs.count, sums, squares)
        return _episodes(self._endings.read(), envs.count), normaliser

    def play(
        self, weights: Tensors, normaliser: Normaliser, count: int, seed: int
    ) -> list[Episode]:
        """Whole episodes with the likeliest actions, in envs of their own."""
        device, layout, kind = self._device, self._learner.layout, self.envs.kind
        envs = ResidentEnvs(device, kind, count, seed, kind.facts.step_limit or ENDLESS_STEPS)
        workspaces = self._new_workspaces(envs)
        endings = device.buffer("scratch", ending_dtype(envs.lanes), 1, envs.blocks)
        parameters = device.buffer("scratch", "f4", layout.size)
        parameters.write(layout.pack(weights))
        self._use(normaliser)
        for first, end in self._launches(envs, envs.step_limit):
            self._kernels["play"](
                self._crews(envs),
                *(parameters, self._normaliser, envs.buffer, workspaces),
                *(seed, envs.step_limit, count, endings, end - first),
            )
        return _episodes(endings.read(), count)


def _spans(actions: Actions) -> dict[str, object]:
    """For `ACTION_SPANS` in rollout.cl."""
    if isinstance(actions, Choices):
        first, rounds = actions.first, False
        spans = np.array([first, 1, first, first + actions.size - 1])
    else:
        rounds, spans = actions.is_whole, np.array([*actions.centre_and_reach, *actions.limits])
    return {"SPANS": np.float32(spans).reshape(4, -1).T.tolist(), "ROUNDS_ACTIONS": int(rounds)}


def _episodes(endings: Array, envs: int) -> list[Episode]:
    scores, lengths = (from_lanes(endings[name], envs, axis=1) for name in ("score", "steps"))
    ended = lengths > 0
    return list(map(Episode, scores[ended].tolist(), lengths[ended].tolist()))
