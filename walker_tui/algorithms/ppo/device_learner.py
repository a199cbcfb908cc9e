"""The whole PPO update in kernels. The host shuffles block numbers and reads statistics."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from walker_tui.algorithms.ppo.data import (
    ADVANTAGE_EPSILON,
    Losses,
    MinibatchResult,
    Rollout,
    UpdateReport,
    UpdateSettings,
    explained_variance,
    minibatch_bounds,
)
from walker_tui.algorithms.ppo.device_rollout import DeviceRollout, samples_struct
from walker_tui.algorithms.ppo.networks import is_discrete
from walker_tui.arrays import Array
from walker_tui.cl.device import Buffer, Device
from walker_tui.cl.nn.model import DeviceModel, LossProgram
from walker_tui.cl.nn.policy_heads import policy_head_kernel
from walker_tui.networks.description import Architecture
from walker_tui.structs import Source, Struct

KERNELS = Path(__file__).with_name("kernels")

# Of one block of envs. Squares are about the block's own mean, because returns can be far larger
# than their spread.
MOMENTS = Struct.of_scalars(
    "Moments",
    count="f4",
    advantage_mean="f4",
    advantage_squares="f4",
    target_mean="f4",
    target_squares="f4",
)
ADVANTAGE_SCALING = Struct.of_scalars("AdvantageScaling", mean="f4", scale="f4")
COEFFICIENTS = Struct.of_scalars("Coefficients", clip="f4", entropy="f4", value="f4")


def _loss_program(architecture: Architecture) -> LossProgram:
    head_file, head_defines = policy_head_kernel(architecture)
    policy_loss = "categorical_loss.cl" if is_discrete(architecture) else "gaussian_loss.cl"
    sources: list[Source] = [
        *(samples_struct(architecture), MOMENTS, ADVANTAGE_SCALING, COEFFICIENTS, head_file),
        *(KERNELS / name for name in ("advantages.cl", "objective.cl", policy_loss, "loss.cl")),
    ]
    defines = head_defines | {"ADVANTAGE_EPSILON": ADVANTAGE_EPSILON}
    return LossProgram(sources, defines, Losses._fields)


def _pooled(moments: Array, name: str) -> tuple[float, float]:
    """The mean and the variance over all blocks."""
    fields = ("count", f"{name}_mean", f"{name}_squares")
    counts, means, squares = (moments[field].astype(np.float64) for field in fields)
    mean = counts @ means / counts.sum()
    return float(mean), float((squares.sum() + counts @ (means - mean) ** 2) / counts.sum())


class DeviceLearner:
    def __init__(self, device: Device, architecture: Architecture, steps: int, envs: int) -> None:
        self.rollout = DeviceRollout(device, architecture, steps, envs)
        blocks = steps * self.rollout.blocks
        self.model = DeviceModel(device, architecture, _loss_program(architecture), blocks)
        self._moments = device.buffer("scratch", MOMENTS.dtype(), self.rollout.blocks)
        self._scaling = device.buffer("scratch", ADVANTAGE_SCALING.dtype())

    def set_rollout(self, rollout: Rollout) -> None:
        self.rollout.write(rollout)

    def get_rollout(self) -> Rollout:
        return self.rollout.read()

    def update(self, settings: UpdateSettings, random: np.random.Generator) -> UpdateReport:
        rollout = self.rollout
        blocks = rollout.steps * rollout.blocks
        bounds = minibatch_bounds(blocks, rollout.steps * rollout.envs, settings.mini_batch_size)
        minibatches = [
            range(epoch * blocks + start, epoch * blocks + end)
            for epoch in range(settings.epochs)
            for start, end in pairwise(bounds)
        ]
        shuffled = np.concatenate([random.permutation(blocks) for _ in range(settings.epochs)])
        order = self._uploaded(shuffled)
        # From here to the reading of the losses, the host only queues work.
        self._estimate_advantages(settings)
        losses = self._learn(order, minibatches, settings)

        moments = self._moments.read()
        _, advantage_variance = _pooled(moments, "advantage")
        target_mean, target_variance = _pooled(moments, "target")
        explained = explained_variance(advantage_variance, target_variance)
        return UpdateReport(losses, explained, target_variance + target_mean**2)

    def step_on(self, chosen: Array, settings: UpdateSettings) -> MinibatchResult:
        self._estimate_advantages(settings)
        (advantages,) = self.rollout.read_fields("advantage")
        blocks = self.rollout.set_weights(chosen)
        losses = self._learn(self._uploaded(blocks), [range(len(blocks))], settings)
        return MinibatchResult(advantages, losses, self.model.last_gradients())

    def _estimate_advantages(self, settings: UpdateSettings) -> None:
        rollout, kernels = self.rollout, self.model.kernels
        kernels["estimate_advantages"](
            rollout.blocks,
            rollout.buffer,
            self._moments,
            rollout.steps,
            settings.gamma,
            settings.lam,
        )
        kernels["find_advantage_scaling"](1, self._moments, rollout.blocks, self._scaling)

    def _uploaded(self, block_order: Array) -> Buffer:
        order = self.model.device.buffer("scratch", np.int32, len(block_order))
        order.write(block_order.astype(np.int32))
        return order

    def _learn(self, order: Buffer, minibatches: list[range], settings: UpdateSettings) -> Losses:
        model = self.model
        coefficients = COEFFICIENTS.value(
            clip=settings.clip, entropy=settings.entropy_coef, value=settings.vf_coef
        )
        arguments = (self.rollout.buffer, order, self._scaling, coefficients)
        for minibatch in minibatches:
            model.compute_gradient(model.kernels["ppo_loss"], minibatch, *arguments)
            model.step(settings.optimiser)
        return Losses(*model.take_statistics())
