"""The whole PPO update in kernels. The host shuffles block numbers and reads statistics."""

from itertools import pairwise

import numpy as np

from walker_tui.cl.device import Buffer, Device
from walker_tui.cl.layout import Layout
from walker_tui.cl.samples import DeviceRollout
from walker_tui.cl.shape import BATCH
from walker_tui.model.network import NETWORKS, Architecture, Array, Tensors
from walker_tui.model.ppo import (
    ADAM_BETAS,
    ADAM_EPSILON,
    ADVANTAGE_EPSILON,
    MUON_EPSILON,
    MUON_POLYNOMIAL,
    MUON_ROUNDS,
    LearnerState,
    Losses,
    Rollout,
    Trial,
    UpdateReport,
    UpdateSettings,
    explained_variance,
    minibatch_bounds,
)

UPDATE_FILES = ["ppo/advantages.cl", "ppo/gradient.cl", "ppo/adam.cl", "ppo/muon.cl"]
TALLY = ("count", *Losses._fields)
MOMENTS = ("count", "advantage_mean", "advantage_squares", "target_mean", "target_squares")
SUMS_A_CORE = 65_536  # below this, waking another of a CPU's cores costs more than Adam does


def _pooled(counts: Array, means: Array, squares: Array) -> tuple[float, float]:
    """The mean and the variance over all blocks."""
    mean = counts @ means / counts.sum()
    return float(mean), float((squares.sum() + counts @ (means - mean) ** 2) / counts.sum())


class DeviceLearner:
    def __init__(self, device: Device, architecture: Architecture, steps: int, envs: int) -> None:
        self.device, self.architecture = device, architecture
        self.layout = layout = Layout(architecture, device.shape)
        self.rollout = DeviceRollout(device, architecture, steps, envs)
        self._slices = min(
            device.shape.crews, -(-steps * self.rollout.blocks * device.shape.lanes // BATCH)
        )
        a_share = device.shape.crew if device.shape.is_gpu else SUMS_A_CORE // self._slices
        self._shares = min(device.shape.crews, -(-layout.size // a_share))
        self._blocks_a_launch = device.shape.rows_a_launch(6 * layout.size)
        constants = {
            "ADVANTAGE_EPSILON": ADVANTAGE_EPSILON,
            "ADAM_MEAN_RATE": 1 - ADAM_BETAS[0],
            "ADAM_SQUARE_RATE": 1 - ADAM_BETAS[1],
            "ADAM_EPSILON": ADAM_EPSILON,
            "MUON_ROUNDS": MUON_ROUNDS,
            "MUON_EPSILON": MUON_EPSILON,
            **dict(zip(("MUON_A", "MUON_B", "MUON_C"), MUON_POLYNOMIAL, strict=True)),
        }
        self._kernels = device.build(
            layout.files() + UPDATE_FILES, layout.defines(BATCH) | constants
        )

        def floats(purpose: str, *shape: int) -> Buffer:
            return device.buffer(purpose, np.float32, *shape)

        self.parameters = floats("weights", layout.size)
        self._adam_means = floats("optimiser", layout.size)
        self._adam_squares = floats("optimiser", layout.size)
        self._adam_steps = 0
        self._gradient = floats("gradients", layout.size)
        self._headings = floats("gradients", layout.hidden_weights)
        self._hidden_layers = len(NETWORKS) * len(architecture.hidden)
        self._muon_workspaces = floats("scratch", self._hidden_layers, layout.muon_floats())
        self._slice_sums = floats("gradients", self._slices, layout.size)
        self._share_squares = floats("gradients", self._shares)
        workspace = layout.activation_floats(BATCH) + layout.backward_floats(BATCH)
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
        # From here to the reading of the losses, the host only queues work.
        on_device = self._uploaded(order)
        self._estimate_advantages(settings)
        losses = self._learn(on_device, minibatches, settings)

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
        losses = self._learn(self._uploaded(blocks), [(0, len(blocks))], settings)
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

    def _uploaded(self, block_order: Array) -> Buffer:
        order = self.device.buffer("scratch", np.int32, len(block_order))
        order.write(block_order.astype(np.int32))
        return order

    def _learn(
        self, order: Buffer, minibatches: list[tuple[int, int]], settings: UpdateSettings
    ) -> Losses:
        tallies = self.device.buffer("scratch", np.float32, len(minibatches), len(TALLY))
        for minibatch, (first, count) in enumerate(minibatches):
            slices = min(self._slices, -(-count * self.rollout.lanes // BATCH))
            for done in range(0, count, self._blocks_a_launch):
                self._kernels["slice_gradients"](
                    slices,
                    *(self.parameters, self.rollout.buffer, self._spread, order, self._workspaces),
                    *(self._slice_sums, self._slice_tallies),
                    *(first + done, min(count - done, self._blocks_a_launch), int(done > 0)),
                    *(settings.clip, settings.entropy_coef, settings.vf_coef),
                )
            self._kernels["average_gradients"](
                self._shares,
                *(self._slice_sums, self._slice_tallies, slices),
                *(self._gradient, self._share_squares, tallies, minibatch),
            )
            self._step(settings)
        samples, *sums = tallies.read().sum(axis=0, dtype=np.float64)
        return Losses(*(float(total / samples) for total in sums))

    def _step(self, settings: UpdateSettings) -> None:
        self._adam_steps += 1
        mean_bias, square_bias = (1 - beta**self._adam_steps for beta in ADAM_BETAS)
        self._kernels["adam_step"](
            self._shares,
            *(self._gradient, self._share_squares),
            *(self.parameters, self._adam_means, self._adam_squares),
            *(self._headings, self.layout.hidden_weights if settings.muon_gain else 0),
            *(
                settings.max_grad_norm,
                settings.lr / mean_bias,
                1 / square_bias,
                settings.min_log_std,
            ),
        )
        if settings.muon_gain:
            self._kernels["muon_step"](
                self._hidden_layers,
                *(self._headings, self._muon_workspaces, self.parameters),
                settings.lr * settings.muon_gain,
            )
