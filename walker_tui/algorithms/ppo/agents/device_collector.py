"""Collects every policy's rollout without leaving the device: see kernels/agents.cl."""

from collections.abc import Mapping

import numpy as np

from walker_tui.algorithms.ppo.agents.data import Acting, JointRollout, Share
from walker_tui.algorithms.ppo.device_learner import KERNELS, DeviceLearner
from walker_tui.algorithms.ppo.horizon import TIME_LIMIT, TimeLimit
from walker_tui.arrays import Array
from walker_tui.cl.agent_envs import AgentEnvs, mask_words
from walker_tui.cl.envs import outcome_struct
from walker_tui.cl.rollout import (
    acting_defines,
    acting_sources,
    episodes_in,
    normaliser_struct,
    normaliser_value,
)
from walker_tui.cl.shape import BATCH
from walker_tui.envs.agents import Roster
from walker_tui.envs.shaping import Shaping
from walker_tui.structs import Field, Source, Struct

TURN = Struct.of_scalars(
    "Turn",
    seed="u4",
    env_count="i4",
    agents="i4",
    members="i4",  # how many of those the policy plays
    step="i4",
    rollout_steps="i4",
    rollout_number="i4",
    reward_clip="f4",
)


class _Actor:
    """One policy's program. It knows the env only by its `Agent`s."""

    def __init__(
        self, learner: DeviceLearner, envs: AgentEnvs, members: Array, shaping: Shaping
    ) -> None:
        assert shaping.kernel_file
        model, self._learner, self._envs = learner.model, learner, envs
        device, layout, inputs = model.device, model.layout, model.architecture.inputs
        # The count, and then the sums and the squares of (observation - the normaliser's mean).
        sums = Struct("CentredSums", [Field("totals", (1 + 2 * inputs,))], has_lanes=False)
        sources: list[Source] = [
            *(outcome_struct(envs.kind), "env/interface.cl", envs.struct),
            *acting_sources(model, BATCH),
            *(shaping.struct(), shaping.kernel_file, TIME_LIMIT, KERNELS / "horizon.cl"),
            *(learner.rollout.struct, sums, TURN, KERNELS / "agents.cl"),
        ]
        defines = acting_defines(model, BATCH, envs.agents.spaces[members[0]].actions)
        self._kernel = device.build(sources, defines | {"MASK_WORDS": mask_words(envs.kind)})["act"]
        self._groups = min(device.shape.groups, -(-learner.rollout.envs // BATCH))
        floats = layout.activations(BATCH).nbytes() // 4
        self._workspaces = device.buffer("scratch", "f4", self._groups, floats)
        self._sums = device.buffer("rollout", "f4", self._groups, 1 + 2 * inputs)
        self._normaliser = device.buffer("weights", normaliser_struct(inputs).dtype())
        self._members = device.buffer("envs", "i4", len(members))
        self._members.write(members.astype(np.int32))

    def begin(self, acting: Acting, number: int, reward_clip: float) -> None:
        envs = self._envs
        self._normaliser.write(normaliser_value(acting.normaliser))
        self._shaping = acting.shaping.struct().value(**vars(acting.shaping))
        self._turn = {
            "seed": envs.seed,
            "env_count": envs.count,
            "agents": len(envs.agents),
            "members": self._members.shape[0],
            "rollout_steps": self._learner.rollout.steps,
            "rollout_number": number,
            "reward_clip": reward_clip,
        }

    def queue_step(self, step: int, limit: np.void) -> None:
        self._kernel(
            *(self._groups, self._learner.model.parameters, self._normaliser),
            *(self._envs.agent_buffer, self._members, self._workspaces),
            *(self._learner.rollout.buffer, self._sums),
            *(TURN.value(step=step, **self._turn), self._shaping, limit),
        )

    def share(self) -> Share:
        totals = self._sums.read().sum(axis=0, dtype=float)
        return Share(round(totals[0]), totals[1:].reshape(2, -1))


class DeviceCollector:
    def __init__(
        self,
        learners: Mapping[str, DeviceLearner],
        envs: AgentEnvs,
        roster: Roster,
        shaping: Shaping,
        limit: TimeLimit | None,
        reward_clip: float,
    ) -> None:
        """Without a `limit`, time-outs bootstrap."""
        self.envs, self._reward_clip, self._bootstraps = envs, reward_clip, limit is None
        self._actors = {
            name: _Actor(learner, envs, roster.members[name], shaping)
            for name, learner in learners.items()
        }
        steps, log_gamma = (envs.step_limit, limit.log_gamma) if limit else (0, 0.0)
        self._limit = TIME_LIMIT.value(steps=steps, log_gamma=log_gamma)
        self._steps = next(iter(learners.values())).rollout.steps
        self._endings = envs.new_endings(self._steps)

    def collect(self, acting: Mapping[str, Acting], number: int) -> JointRollout:
        envs = self.envs
        for name, actor in self._actors.items():
            actor.begin(acting[name], number, self._reward_clip)
        envs.queue_start()
        for step in range(self._steps + 1):
            for actor in self._actors.values():
                actor.queue_step(step, self._limit)
            if step < self._steps:
                envs.queue_step(self._endings, step, observes_final=self._bootstraps)
        shares = {name: actor.share() for name, actor in self._actors.items()}
        return JointRollout(shares, episodes_in(self._endings.read(), envs), envs.last_returns())
