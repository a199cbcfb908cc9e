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
from walker_tui.arrays import Array, Tensors
from walker_tui.cl.device import Argument, Buffer, Device
from walker_tui.cl.nn.model import DeviceModel, LossProgram
from walker_tui.cl.nn.policy_heads import DISTRIBUTIONS, distribution_defines
from walker_tui.cl.shape import BATCH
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
# A sequence's steps, and the blocks of samples in one step and in the whole rollout.
SEQUENCE_SIZES = Struct.of_scalars("SequenceSizes", steps="i4", blocks="i4", all_blocks="i4")
KERNEL_FILES = ("advantages.cl", "objective.cl", "policy_loss.cl", "sequences.cl", "loss.cl")


def _loss_program(architecture: Architecture, steps: int, takes_bytes: bool) -> LossProgram:
    sources: list[Source] = [
        *(samples_struct(architecture, takes_bytes), MOMENTS, ADVANTAGE_SCALING, COEFFICIENTS),
        *(SEQUENCE_SIZES, DISTRIBUTIONS),
        *(KERNELS / name for name in KERNEL_FILES),
    ]
    defines = distribution_defines(architecture) | {"ADVANTAGE_EPSILON": ADVANTAGE_EPSILON}
    repeats = steps if architecture.memory_width else 1  # no sequence is longer
    return LossProgram(sources, defines, Losses._fields, repeats, takes_bytes)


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
        self,
        device: Device,
        architecture: Architecture,
        steps: int,
        envs: int,
        padding: int = 0,
        takes_bytes: bool = False,
    ) -> None:
        """`padding` more columns hold no env, though they lie among those that do."""
        self._samples = steps * envs
        self.rollout = DeviceRollout(device, architecture, steps, envs + padding, takes_bytes)
        blocks = steps * self.rollout.blocks
        program = _loss_program(architecture, steps, takes_bytes)
        self.model = DeviceModel(device, architecture, program, blocks)
        self._moments = device.buffer("scratch", MOMENTS.dtype(), self.rollout.blocks)
        self.pooled = device.buffer("scratch", MOMENTS.dtype())
        self._scaling = device.buffer("scratch", ADVANTAGE_SCALING.dtype())

    def set_rollout(self, rollout: Rollout) -> None:
        self.rollout.write(rollout)
        if rollout.normaliser:
            self.model.set_normaliser(rollout.normaliser)

    def get_rollout(self) -> Rollout:
        return self.rollout.read()

    def update(self, settings: UpdateSettings, random: np.random.Generator) -> UpdateReport:
        self.queue_update(
            settings, self.shuffled(settings.epochs, [random], settings.sequence_steps), 0
        )
        return report_of([1, *self.model.take_statistics()], self.pooled.read())

    def _first_blocks(self, sequence_steps: int) -> Array:
        """The number of each sequence's."""
        blocks = np.arange(self.rollout.steps * self.rollout.blocks)
        return blocks.reshape(self.rollout.steps, -1)[::sequence_steps].ravel()

    def shuffled(
        self, epochs: int, randoms: Sequence[np.random.Generator], sequence_steps: int = 1
    ) -> Buffer:
        """The order of the sequences in each epoch, for one update from each generator."""
        blocks = self._first_blocks(sequence_steps)
        orders = [random.permutation(blocks) for random in randoms for _ in range(epochs)]
        return self._uploaded(np.concatenate(orders))

    def queue_update(self, settings: UpdateSettings, order: Buffer, slot: int) -> None:
        """It takes the order of the update numbered `slot`, and leaves the model's statistics."""
        sequences = -(-self.rollout.steps // settings.sequence_steps) * self.rollout.blocks
        bounds = minibatch_bounds(sequences, self._samples, settings.mini_batch_size)
        minibatches = [
            range(epoch * sequences + start, epoch * sequences + end)
            for epoch in range(slot * settings.epochs, (slot + 1) * settings.epochs)
            for start, end in pairwise(bounds)
        ]
        self._estimate_advantages(settings)
        self._learn(order, minibatches, settings)

    def whole_gradient(self, settings: UpdateSettings) -> tuple[UpdateReport, Tensors]:
        blocks, model = self._first_blocks(settings.sequence_steps), self.model
        self._estimate_advantages(settings)
        arguments = self._loss_arguments(self._uploaded(blocks), settings)
        model.compute_gradient(model.kernels["ppo_loss"], range(len(blocks)), *arguments)
        return report_of([1, *model.take_statistics()], self.pooled.read()), model.last_gradients()

    def step_on(self, chosen: Array, settings: UpdateSettings) -> MinibatchResult:
        self._estimate_advantages(settings)
        (advantages,) = self.rollout.read_fields("advantage")
        step, block = np.divmod(self.rollout.set_weights(chosen), self.rollout.blocks)
        blocks = np.unique((step - step % settings.sequence_steps) * self.rollout.blocks + block)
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

    def _loss_arguments(self, order: Buffer, settings: UpdateSettings) -> tuple[Argument, ...]:
        model = self.model
        coefficients = COEFFICIENTS.value(
            clip=settings.clip,
            entropy=settings.entropy_coef,
            value=settings.vf_coef,
            value_clip=settings.value_clip,
        )
        rollout, steps = self.rollout, settings.sequence_steps
        sizes = SEQUENCE_SIZES.value(
            steps=steps, blocks=rollout.blocks, all_blocks=rollout.steps * rollout.blocks
        )
        states = None
        if (encoder := model.layout.encoder) and encoder.memory:
            states = model.device.buffer(
                "scratch", "f4", model.slices, steps, encoder.memory, BATCH
            )
        return rollout.buffer, order, self._scaling, coefficients, sizes, states

    def _learn(self, order: Buffer, minibatches: list[range], settings: UpdateSettings) -> None:
        model, arguments = self.model, self._loss_arguments(order, settings)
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
