"""The whole PPO update in kernels. The host shuffles block numbers and reads statistics."""

import math
from collections.abc import Sequence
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
from walker_tui.arrays import Array
from walker_tui.cl.device import Buffer, Device
from walker_tui.cl.nn.model import DeviceModel, LossProgram
from walker_tui.cl.nn.policy_heads import DISTRIBUTIONS, distribution_defines
from walker_tui.networks.description import Architecture
from walker_tui.structs import Source, Struct

KERNELS = Path(__file__).with_name("kernels")

# Of one block of envs, or of all. Squares are about their own mean, because returns can be far
# larger than their spread.
MOMENTS = Struct.of_scalars(
    "Moments",
    count="f4",
    advantage_mean="f4",
    advantage_squares="f4",
    target_mean="f4",
    target_squares="f4",
)
ADVANTAGE_SCALING = Struct.of_scalars("AdvantageScaling", mean="f4", scale="f4")
COEFFICIENTS = Struct.of_scalars(
    "Coefficients", clip="f4", entropy="f4", value="f4", value_clip="f4"
)


def _loss_program(architecture: Architecture) -> LossProgram:
    sources: list[Source] = [
        *(samples_struct(architecture), MOMENTS, ADVANTAGE_SCALING, COEFFICIENTS, DISTRIBUTIONS),
        *(
            KERNELS / name
            for name in ("advantages.cl", "objective.cl", "policy_loss.cl", "loss.cl")
        ),
    ]
    defines = distribution_defines(architecture) | {"ADVANTAGE_EPSILON": ADVANTAGE_EPSILON}
    return LossProgram(sources, defines, Losses._fields)


def report_of(sums: Sequence[float], pooled: Array) -> UpdateReport:
    """From the loss kernel's statistics, and a record with the fields of `MOMENTS`."""
    count, *totals = sums
    samples, target_mean = float(pooled["count"]), float(pooled["target_mean"])
    target_variance = float(pooled["target_squares"]) / samples
    return UpdateReport(
        Losses(*(total / count for total in totals)),
        explained_variance(float(pooled["advantage_squares"]) / samples, target_variance),
        target_variance + target_mean**2,
    )


class DeviceLearner:
    def __init__(
        self, device: Device, architecture: Architecture, steps: int, envs: int, padding: int = 0
    ) -> None:
        """`padding` more columns hold no env, though they lie among those that do."""
        self._samples = steps * envs
        self.rollout = DeviceRollout(device, architecture, steps, envs + padding)
        blocks = steps * self.rollout.blocks
        self.model = DeviceModel(device, architecture, _loss_program(architecture), blocks)
        self._moments = device.buffer("scratch", MOMENTS.dtype(), self.rollout.blocks)
        self.pooled = device.buffer("scratch", MOMENTS.dtype())
        self._scaling = device.buffer("scratch", ADVANTAGE_SCALING.dtype())

    def set_rollout(self, rollout: Rollout) -> None:
        self.rollout.write(rollout)

    def get_rollout(self) -> Rollout:
        return self.rollout.read()

    def update(self, settings: UpdateSettings, random: np.random.Generator) -> UpdateReport:
        self.queue_update(settings, self.shuffled(settings.epochs, [random]), 0)
        return report_of([1, *self.model.take_statistics()], self.pooled.read())

    def shuffled(self, epochs: int, randoms: Sequence[np.random.Generator]) -> Buffer:
        """The order of the blocks in each epoch, for one update from each generator."""
        blocks = self.rollout.steps * self.rollout.blocks
        orders = [random.permutation(blocks) for random in randoms for _ in range(epochs)]
        return self._uploaded(np.concatenate(orders))

    def queue_update(self, settings: UpdateSettings, order: Buffer, slot: int) -> None:
        """It takes the order of the update numbered `slot`, and leaves the model's statistics."""
        rollout = self.rollout
        blocks = rollout.steps * rollout.blocks
        bounds = minibatch_bounds(blocks, self._samples, settings.mini_batch_size)
        minibatches = [
            range(epoch * blocks + start, epoch * blocks + end)
            for epoch in range(slot * settings.epochs, (slot + 1) * settings.epochs)
            for start, end in pairwise(bounds)
        ]
        self._estimate_advantages(settings)
        self._learn(order, minibatches, settings)

    def step_on(self, chosen: Array, settings: UpdateSettings) -> MinibatchResult:
        self._estimate_advantages(settings)
        (advantages,) = self.rollout.read_fields("advantage")
        blocks = self.rollout.set_weights(chosen)
        self._learn(self._uploaded(blocks), [range(len(blocks))], settings)
        losses = Losses(*self.model.take_statistics())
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
        kernels["pool_moments"](
            1,
            self._moments,
            rollout.blocks,
            self.pooled,
            self._scaling,
            int(settings.normalises_advantages),
        )

    def _uploaded(self, block_order: Array) -> Buffer:
        order = self.model.device.buffer("scratch", np.int32, len(block_order))
        order.write(block_order.astype(np.int32))
        return order

    def _learn(self, order: Buffer, minibatches: list[range], settings: UpdateSettings) -> None:
        model = self.model
        coefficients = COEFFICIENTS.value(
            clip=settings.clip,
            entropy=settings.entropy_coef,
            value=settings.vf_coef,
            value_clip=settings.value_clip,
        )
        arguments = (self.rollout.buffer, order, self._scaling, coefficients)
        earlier = np.zeros(model.statistics.shape)
        for minibatch in minibatches:
            model.compute_gradient(model.kernels["ppo_loss"], minibatch, *arguments)
            if settings.kl_limit < math.inf:  # only then is the device waited for
                sums = model.statistics.read()
                count, *totals = (sums - earlier).tolist()
                if Losses(*totals).approx_kl > count * settings.kl_limit:
                    return
                earlier = sums
            model.step(settings.optimiser)
