"""The whole PPO update in kernels. The host shuffles block numbers and reads statistics."""

from itertools import pairwise

import numpy as np

from walker_tui.cl.device import Buffer, Device
from walker_tui.cl.layout import Layout
from walker_tui.cl.samples import DeviceRollout
from walker_tui.model.network import Architecture, Array, Tensors
from walker_tui.model.ppo import (
    ADAM_BETAS,
    ADAM_EPSILON,
    ADVANTAGE_EPSILON,
    LearnerState,
    Losses,
    Rollout,
    Trial,
    UpdateReport,
    UpdateSettings,
    explained_variance,
    minibatch_bounds,
)

UPDATE_FILES = ["ppo/advantages.cl", "ppo/gradient.cl", "ppo/adam.cl"]
TALLY = ("count", *Losses._fields)
MOMENTS = ("count", "advantage_mean", "advantage_squares", "target_mean", "target_squares")
GPU_SLICES = 256
PARAMETERS_A_CORE = 32_768  # below this, waking another core costs more than Adam does


def work_split(device: Device) -> tuple[int, int]:
    """The samples that a work-item takes at once, and the work-items that share a minibatch."""
    return (64, device.cores) if device.is_cpu else (max(4, device.shape.lanes), GPU_SLICES)


def _pooled(counts: Array, means: Array, squares: Array) -> tuple[float, float]:
    """The mean and the variance over all blocks."""
    mean = counts @ means / counts.sum()
    return float(mean), float((squares.sum() + counts @ (means - mean) ** 2) / counts.sum())


class DeviceLearner:
    def __init__(self, device: Device, architecture: Architecture, steps: int, envs: int) -> None:
        self.device, self.architecture = device, architecture
        self.layout = layout = Layout(architecture, device.shape)
        self.rollout = DeviceRollout(device, architecture, steps, envs)
        batch, self._slices = work_split(device)
        self._shares = GPU_SLICES
        if device.is_cpu:
            self._shares = min(device.cores, -(-layout.size // PARAMETERS_A_CORE))
        constants = {
            "ADVANTAGE_EPSILON": ADVANTAGE_EPSILON,
            "ADAM_MEAN_RATE": 1 - ADAM_BETAS[0],
            "ADAM_SQUARE_RATE": 1 - ADAM_BETAS[1],
            "ADAM_EPSILON": ADAM_EPSILON,
        }
        self._kernels = device.build(
            layout.files() + UPDATE_FILES, layout.defines(batch) | constants
        )

        def floats(purpose: str, *shape: int) -> Buffer:
            return device.buffer(purpose, np.float32, *shape)

        self.parameters = floats("weights", layout.size)
        self._adam_means = floats("optimiser", layout.size)
        self._adam_squares = floats("optimiser", layout.size)
        self._adam_steps = 0
        self._gradient = floats("gradients", layout.size)
        self._slice_sums = floats("gradients", self._slices, layout.size)
        self._share_squares = floats("gradients", self._shares)
        workspace = layout.activation_floats(batch) + layout.backward_floats(batch)
        self._workspaces = floats("scratch", self._slices, workspace)
        self._slice_tallies = floats("scratch", self._slices, len(TALLY))
        self._moments = floats("scratch", self.rollout.blocks, len(MOMENTS))
        self._spread = floats("scratch", 2)

    def weights(self) -> Tensors:
        return self.layout.unpack(self.parameters.read())

    def state(self) -> LearnerState:
        means, squares = self._adam_means.read(), self._adam_squares.read()
        unpack = self.layout.unpack
        return LearnerState(self.weights(), unpack(means), unpack(squares), self._adam_steps)

    def set_weights(self, weights: Tensors) -> None:
        self.parameters.write(self.layout.pack(weights))

    def load(self, state: LearnerState) -> None:
        self.set_weights(state.weights)
        self._adam_means.write(self.layout.pack(state.adam_means))
        self._adam_squares.write(self.layout.pack(state.adam_squares))
        self._adam_steps = state.adam_steps

    def accept(self, rollout: Rollout) -> None:
        self.rollout.write(rollout)

    def accepted(self) -> Rollout:
        return self.rollout.read()

    def update(self, settings: UpdateSettings, random: np.random.Generator) -> UpdateReport:
        rollout = self.rollout
        blocks = rollout.steps * rollout.blocks
        bounds = minibatch_bounds(blocks, rollout.steps * rollout.envs, settings.mini_batch_size)
        minibatches = [
            (epoch * blocks + start, end - start)
            for epoch in range(settings.epochs)
            for start, end in pairwise(bounds)
        ]
        order = np.concatenate([random.permutation(blocks) for _ in range(settings.epochs)])
        self._estimate_advantages(settings)
        losses = self._learn(order, minibatches, settings)

        counts, *moments = self._moments.read().astype(np.float64).T
        _, advantage_variance = _pooled(counts, *moments[:2])
        target_mean, target_variance = _pooled(counts, *moments[2:])
        explained = explained_variance(advantage_variance, target_variance)
        return UpdateReport(losses, explained, target_variance + target_mean**2)

    def trial(self, settings: UpdateSettings, chosen: Array) -> Trial:
        before = self.state()
        self._estimate_advantages(settings)
        (advantages,) = self.rollout.read_fields("advantage")
        blocks = self.rollout.set_weights(chosen)
        losses = self._learn(blocks, [(0, len(blocks))], settings)
        trial = Trial(advantages, losses, self.layout.unpack(self._gradient.read()), self.state())
        self.load(before)
        return trial

    def _estimate_advantages(self, settings: UpdateSettings) -> None:
        rollout = self.rollout
        self._kernels["estimate_advantages"](
            rollout.blocks,
            rollout.buffer,
            self._moments,
            rollout.steps,
            settings.gamma,
            settings.lam,
        )
        self._kernels["measure_spread"](1, self._moments, rollout.blocks, self._spread)

    def _learn(
        self, block_order: Array, minibatches: list[tuple[int, int]], settings: UpdateSettings
    ) -> Losses:
        order = self.device.buffer("scratch", np.int32, len(block_order))
        order.write(block_order.astype(np.int32))
        tallies = self.device.buffer("scratch", np.float32, len(minibatches), len(TALLY))
        for minibatch, (first, count) in enumerate(minibatches):
            self._kernels["slice_gradients"](
                self._slices,
                *(self.parameters, self.rollout.buffer, self._spread, order, self._workspaces),
                *(self._slice_sums, self._slice_tallies, first, count),
                *(settings.clip, settings.entropy_coef, settings.vf_coef),
            )
            self._kernels["average_gradients"](
                self._shares,
                *(self._slice_sums, self._slice_tallies, self._slices),
                *(self._gradient, self._share_squares, tallies, minibatch),
            )
            self._adam_steps += 1
            mean_bias, square_bias = (1 - beta**self._adam_steps for beta in ADAM_BETAS)
            self._kernels["adam_step"](
                self._shares,
                *(self._gradient, self._share_squares),
                *(self.parameters, self._adam_means, self._adam_squares),
                *(settings.max_grad_norm, settings.lr / mean_bias, 1 / square_bias),
            )
        samples, *sums = tallies.read().sum(axis=0, dtype=np.float64)
        return Losses(*(float(total / samples) for total in sums))
