"""Collects rollouts from device envs without leaving the device: see collect.cl."""

import math

import numpy as np

from walker_tui.algorithms.ppo.data import Losses
from walker_tui.algorithms.ppo.device_learner import KERNELS, MOMENTS, DeviceLearner
from walker_tui.algorithms.ppo.horizon import TIME_LIMIT, TimeLimit
from walker_tui.cl.device import Event
from walker_tui.cl.envs import ResidentEnvs
from walker_tui.cl.rollout import DeviceActor, episodes_in
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Episode
from walker_tui.networks.normaliser import Normaliser
from walker_tui.structs import Field, Source, Struct

# For conclude.cl. A slot is an update's place among those that are queued together.
CONCLUSION = Struct.of_scalars(
    "Conclusion",
    slot="i4",
    per_observation="f4",
    rollout_share="f4",  # of all the observations so far; 0 leaves the normaliser alone
    compensates="i4",
    gain_rate="f4",  # 0 leaves the rewards' gain alone
    wanted_mean_square="f4",
    is_head_new="i4",
    log_std_ceiling="f4",
)
REPORT = Struct("Report", [MOMENTS, Field("sums", (1 + len(Losses._fields),))], False)


class FusedCollector:
    """Fills the learner's rollout, acting with the learner's own weights."""

    def __init__(
        self,
        learner: DeviceLearner,
        envs: ResidentEnvs,
        shaping: Shaping,
        limit: TimeLimit | None = None,
        slots: int = 1,
        reward_clip: float = math.inf,
    ) -> None:
        """Later shapings must be of this one's class. Without a `limit`, time-outs bootstrap."""
        assert shaping.kernel_file
        self._learner, self.envs, self.slots = learner, envs, slots
        model, rollout, device = learner.model, learner.rollout, learner.model.device
        # Of (observation - the normaliser's mean), for the normaliser's update.
        inputs = (model.architecture.inputs,)
        sums = Struct("CentredSums", [Field("sum", inputs), Field("squares", inputs)], False)
        drift = Struct("InputDrift", [Field("shrink", inputs), Field("shift", inputs)], False)
        self._shaping, self._reward_clip = shaping.struct(), reward_clip
        steps, log_gamma = (envs.step_limit, limit.log_gamma) if limit else (0, 0.0)
        self._limit = TIME_LIMIT.value(steps=steps, log_gamma=log_gamma)
        sources: list[Source] = [
            *(self._shaping, shaping.kernel_file),
            *(rollout.struct, sums, TIME_LIMIT, KERNELS / "horizon.cl", KERNELS / "collect.cl"),
            *(MOMENTS, REPORT, CONCLUSION, drift, KERNELS / "conclude.cl"),
        ]
        self.actor = DeviceActor(model, envs, sources)
        self._sums = device.buffer("rollout", sums.dtype(), envs.blocks)
        self._endings = self.actor.new_endings(envs, slots * rollout.steps)
        self._reward_gain = device.buffer("weights", "f4")
        self._drift = device.buffer("scratch", drift.dtype())
        self.reports = device.buffer("scratch", REPORT.dtype(), slots)

    def load(self, normaliser: Normaliser, reward_gain: float) -> None:
        self.actor.set_normaliser(normaliser)
        self._reward_gain.write(np.array(reward_gain, np.float32))

    def queue_rollout(self, slot: int, number: int, shaping: Shaping) -> list[Event]:
        rollout = self._learner.rollout
        arguments = (
            *(self._endings, rollout.buffer, self._sums),
            *(self._shaping.value(**vars(shaping)), self._reward_gain, self._reward_clip),
            *(self._limit, rollout.steps, number, slot),
        )
        kernel, parameters = self.actor.kernels["collect"], self._learner.model.parameters
        return self.actor.run(kernel, parameters, self.envs, rollout.steps, arguments)

    def queue_conclusion(self, conclusion: np.void) -> None:
        model = self._learner.model
        self.actor.kernels["conclude_update"](
            1,
            *(model.parameters, self.actor.normaliser, self._reward_gain),
            *(self._sums, self.envs.blocks, self._learner.pooled, model.statistics),
            *(self._drift, self.reports, conclusion),
        )

    def read(self, loaded: Normaliser, rollouts: int) -> tuple[Normaliser, float]:
        """What `load` was given, as so many conclusions have left it."""
        gain, now = float(self._reward_gain.read()), self.actor.normaliser.read()
        if not loaded.is_on:
            return loaded, gain
        count = loaded.count + rollouts * self._learner.rollout.steps * self.envs.count
        return Normaliser(now["mean"].astype(float), now["variance"].astype(float), count), gain

    def episodes(self, slots: int) -> list[list[Episode]]:
        """Those that ended in each of the first slots."""
        endings = self._endings.read().reshape(self.slots, -1, self.envs.blocks)
        return [episodes_in(each, self.envs) for each in endings[:slots]]
