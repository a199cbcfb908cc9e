"""The weights and Adam's state, in memory that every worker maps.

Nothing is locked, so no process can wait for another, alive or dead. A step may overwrite part of
another's, which costs little (Recht and others, 2011).
"""

import math
from pathlib import Path

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.networks.description import Architecture
from walker_tui.networks.optimiser import ADAM_BETAS, ADAM_EPSILON, ModelState, OptimiserSettings

NORM_EPSILON = 1e-6  # as in torch's `clip_grad_norm_`
SMALLEST_MOMENT = 1e-30  # below it they would decay into subnormal numbers, which are slow


class SharedModel:
    def __init__(self, architecture: Architecture, file: Path) -> None:
        """It makes the file if there is none."""
        self._shapes, self._head_names = architecture.shapes(), architecture.policy_head.shapes()
        size = architecture.parameter_count
        kind = np.dtype([("steps", "i8"), ("arrays", "f4", (3, size))])
        mapped = np.asarray(np.memmap(file, kind, "r+" if file.exists() else "w+", shape=1))
        self._steps, (self._weights, self._means, self._squares) = (
            mapped["steps"],
            mapped["arrays"][0],
        )

    def _tensors(self, flat: Array) -> Tensors:
        ends = np.cumsum([math.prod(shape) for shape in self._shapes.values()])
        parts = zip(self._shapes.items(), np.split(flat, ends[:-1]), strict=True)
        return {name: part.reshape(shape) for (name, shape), part in parts}

    def _flat(self, tensors: Tensors) -> Array:
        return np.concatenate([tensors[name].ravel() for name in self._shapes])

    def weights(self) -> Tensors:
        return self._tensors(self._weights.copy())

    def state(self) -> ModelState:
        means, squares = (self._tensors(each.copy()) for each in (self._means, self._squares))
        return ModelState(self.weights(), means, squares, int(self._steps[0]))

    def load(self, state: ModelState) -> None:
        self._weights[:] = self._flat(state.weights)
        self._means[:], self._squares[:] = map(self._flat, (state.adam_means, state.adam_squares))
        self._steps[0] = state.adam_steps

    def step(self, gradients: Tensors, settings: OptimiserSettings) -> None:
        gradient = self._flat(gradients)
        gradient *= min(
            1.0, settings.max_grad_norm / (float(np.linalg.norm(gradient)) + NORM_EPSILON)
        )
        self._steps += 1
        mean_bias, square_bias = (1 - beta ** int(self._steps[0]) for beta in ADAM_BETAS)
        # Copies, so that this step's moments belong together whatever the others write meanwhile.
        means = self._means + (1 - ADAM_BETAS[0]) * (gradient - self._means)
        squares = ADAM_BETAS[1] * self._squares + (1 - ADAM_BETAS[1]) * gradient**2
        self._means[:] = np.where(np.abs(means) < SMALLEST_MOMENT, 0, means)
        self._squares[:] = np.where(squares < SMALLEST_MOMENT, 0, squares)
        self._weights -= (
            settings.lr / mean_bias * means / (np.sqrt(squares / square_bias) + ADAM_EPSILON)
        )
        for name in self._head_names:
            tensor = self._tensors(self._weights)[name]
            np.maximum(tensor, settings.head_floor, out=tensor)
