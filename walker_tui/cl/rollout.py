"""Walkers and networks in one kernel: training rollouts, and test episodes."""

from typing import Any

import numpy as np

from walker_tui.cl.device import Buffer
from walker_tui.cl.lanes import from_lanes
from walker_tui.cl.learner import NETWORK_FILES, DeviceLearner
from walker_tui.cl.walker import OBSERVATIONS, PHYSICS_DEFINES, PHYSICS_FILES, STEP_LIMIT, Walkers
from walker_tui.model.network import Array, Tensors
from walker_tui.model.normaliser import OBSERVATION_CLIP, Normaliser
from walker_tui.model.ppo import Episode, Shaping

PLAY_STEPS_A_LAUNCH = 200  # a display's GPU is reset if one launch takes about 2 s


def ending_dtype(lanes: int) -> np.dtype[Any]:
    """Mirrors `Endings` in rollout.cl."""
    return np.dtype([("score", "f4", (lanes,)), ("steps", "i4", (lanes,))])


class FusedCollector:
    """Fills the learner's rollout from the learner's own weights, without leaving the device."""

    def __init__(self, learner: DeviceLearner, walkers: Walkers) -> None:
        self._learner, self.envs = learner, walkers
        self._device = device = learner.device
        defines = learner.layout.defines(batch=walkers.lanes) | PHYSICS_DEFINES
        self._kernels = device.build(
            [*PHYSICS_FILES, *NETWORK_FILES, "ppo/rollout.cl"],
            defines | {"OBSERVATION_CLIP": OBSERVATION_CLIP},
        )
        self._normaliser = device.buffer("weights", "f4", 2, OBSERVATIONS)
        self._workspaces = self._new_workspaces(walkers)
        self._drifts = device.buffer("rollout", "f4", walkers.blocks, 2, OBSERVATIONS)
        self._endings = device.buffer(
            "rollout", ending_dtype(walkers.lanes), learner.rollout.steps, walkers.blocks
        )

    def _new_workspaces(self, walkers: Walkers) -> Buffer:
        floats = self._learner.layout.activation_floats(batch=walkers.lanes)
        return self._device.buffer("scratch", "f4", walkers.blocks, floats)

    def collect(
        self, normaliser: Normaliser, number: int, shaping: Shaping
    ) -> tuple[list[Episode], Normaliser]:
        assert shaping.fall is not None
        walkers, rollout = self.envs, self._learner.rollout
        self._normaliser.write(normaliser.shift_and_scale)
        self._kernels["collect"](
            walkers.blocks,
            *(self._learner.parameters, self._normaliser, walkers.walkers, walkers.terrains),
            *(self._workspaces, walkers.seed, walkers.step_limit, rollout.steps, self._endings),
            *(rollout.buffer, self._drifts, walkers.envs, number),
            *(shaping.scale, shaping.fall, int(shaping.bootstrap_finish)),
        )
        sums, squares = self._drifts.read().sum(axis=0, dtype=np.float64)
        normaliser = normaliser.updated(rollout.steps * walkers.envs, sums, squares)
        return _episodes(self._endings.read(), walkers.envs), normaliser

    def play(
        self, weights: Tensors, normaliser: Normaliser, count: int, seed: int
    ) -> list[Episode]:
        """Whole episodes with the actor's mean actions, on walkers of their own."""
        device, layout = self._device, self._learner.layout
        walkers = Walkers(device, count, seed, STEP_LIMIT)
        workspaces = self._new_workspaces(walkers)
        endings = device.buffer("scratch", ending_dtype(walkers.lanes), 1, walkers.blocks)
        parameters = device.buffer("scratch", "f4", layout.size)
        parameters.write(layout.pack(weights))
        self._normaliser.write(normaliser.shift_and_scale)
        for _ in range(0, walkers.step_limit, PLAY_STEPS_A_LAUNCH):
            self._kernels["play"](
                walkers.blocks,
                *(parameters, self._normaliser, walkers.walkers, walkers.terrains),
                *(workspaces, seed, walkers.step_limit, PLAY_STEPS_A_LAUNCH, endings),
            )
        return _episodes(endings.read(), count)


def _episodes(endings: Array, envs: int) -> list[Episode]:
    scores, lengths = (from_lanes(endings[name], envs, axis=1) for name in ("score", "steps"))
    ended = lengths > 0
    return list(map(Episode, scores[ended].tolist(), lengths[ended].tolist()))
