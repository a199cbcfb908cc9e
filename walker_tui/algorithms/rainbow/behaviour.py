"""How Rainbow explores: with noise in its weights, or epsilon-greedy."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from walker_tui.algorithms.rainbow.network import action_values, without_duelling
from walker_tui.arrays import Array, Tensors
from walker_tui.engine.data.explorer import Act
from walker_tui.networks.description import Architecture
from walker_tui.networks.noise import draw_factors, with_noise


@dataclass(frozen=True)
class NoisyGreedy:
    architecture: Architecture
    weights: Tensors
    epsilon: float

    def __call__(self, random: np.random.Generator) -> Act:
        # One draw lasts a rollout: fresh noise at each step would only dither.
        factors = draw_factors(self.architecture, random)
        noisy = with_noise(self.architecture, self.weights, factors)
        values_of = partial(action_values, *without_duelling(self.architecture, noisy))

        def act(inputs: Array, legal: Array) -> Array:
            values = values_of(inputs)
            if self.epsilon:
                is_random = random.random((len(values), 1)) < self.epsilon
                values = np.where(is_random, random.random(values.shape), values)
            return np.asarray(np.where(legal, values, -np.inf).argmax(1))

        return act
