"""Collects rollouts from device envs without leaving the device: see collect.cl."""

import numpy as np

from walker_tui.algorithms.ppo.device_learner import KERNELS, DeviceLearner
from walker_tui.algorithms.ppo.horizon import TIME_LIMIT, TimeLimit
from walker_tui.cl.envs import ResidentEnvs
from walker_tui.cl.rollout import DeviceActor, read_episodes
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Episode
from walker_tui.networks.normaliser import Normaliser
from walker_tui.structs import Field, Source, Struct


class FusedCollector:
    """Fills the learner's rollout, acting with the learner's own weights."""

    def __init__(
        self,
        learner: DeviceLearner,
        envs: ResidentEnvs,
        shaping: Shaping,
        limit: TimeLimit | None = None,
    ) -> None:
        """Later shapings must be of this one's class. Without a `limit`, time-outs bootstrap."""
        assert shaping.kernel_file
        self._learner, self.envs = learner, envs
        model, rollout = learner.model, learner.rollout
        # Of (observation - the normaliser's mean), for the normaliser's update.
        inputs = (model.architecture.inputs,)
        sums = Struct("CentredSums", [Field("sum", inputs), Field("squares", inputs)], False)
        self._shaping = shaping.struct()
        steps, log_gamma = (envs.step_limit, limit.log_gamma) if limit else (0, 0.0)
        self._limit = TIME_LIMIT.value(steps=steps, log_gamma=log_gamma)
        sources: list[Source] = [
            *(self._shaping, shaping.kernel_file),
            *(rollout.struct, sums, TIME_LIMIT, KERNELS / "horizon.cl", KERNELS / "collect.cl"),
        ]
        self.actor = DeviceActor(model, envs, sources)
        self._sums = model.device.buffer("rollout", sums.dtype(), envs.blocks)
        self._endings = self.actor.new_endings(envs, rollout.steps)

    def collect(
        self, normaliser: Normaliser, number: int, shaping: Shaping
    ) -> tuple[list[Episode], Normaliser]:
        envs, rollout = self.envs, self._learner.rollout
        self.actor.run(
            self.actor.kernels["collect"],
            self._learner.model.parameters,
            normaliser,
            envs,
            rollout.steps,
            (
                self._endings,
                rollout.buffer,
                self._sums,
                self._shaping.value(**vars(shaping)),
                self._limit,
                rollout.steps,
                number,
            ),
        )
        by_block = self._sums.read()
        sums, squares = (by_block[name].sum(0, dtype=np.float64) for name in ("sum", "squares"))
        normaliser = normaliser.updated(rollout.steps * envs.count, sums, squares)
        return read_episodes(self._endings, envs.count), normaliser
