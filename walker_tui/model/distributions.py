"""What the actor's outputs mean, in NumPy: a Gaussian's means, or the logits of choices."""

import numpy as np

from walker_tui.model.network import LOG_STD, Architecture, Array, Tensors
from walker_tui.model.qnetwork import QNetwork


class Gaussian:
    def __init__(self, outputs: Array, log_std: Array, is_squashed: bool) -> None:
        self._mean, self._log_std = np.tanh(outputs) if is_squashed else outputs, log_std

    def likeliest(self) -> Array:
        return self._mean

    def sample(self, random: np.random.Generator) -> Array:
        noise = random.standard_normal(self._mean.shape, np.float32)
        return np.asarray(self._mean + noise * np.exp(self._log_std))

    def log_prob(self, actions: Array) -> Array:
        noise = (actions - self._mean) * np.exp(-self._log_std)
        density = -(0.5 * noise**2 + self._log_std + 0.5 * np.log(2 * np.pi))
        return np.asarray(density.sum(-1), np.float32)


class Categorical:
    def __init__(self, outputs: Array, legal: Array | None) -> None:
        logits = outputs if legal is None else np.where(legal, outputs, -np.inf)
        self._logits = logits - logits.max(-1, keepdims=True)

    def likeliest(self) -> Array:
        return np.asarray(self._logits.argmax(-1, keepdims=True), np.float32)

    def sample(self, random: np.random.Generator) -> Array:
        running = np.exp(self._logits).cumsum(-1)
        total = running[..., -1:]
        # Above zero, so the sum first reaches it at a choice that has a chance.
        drawn = (1 - random.random(total.shape, np.float32)) * total
        return np.asarray((running < drawn).sum(-1, keepdims=True), np.float32)

    def log_prob(self, actions: Array) -> Array:
        chosen = np.take_along_axis(self._logits, actions.astype(np.int64), -1)[..., 0]
        return np.asarray(chosen - np.log(np.exp(self._logits).sum(-1)), np.float32)


def action_distribution(
    architecture: Architecture | QNetwork,
    weights: Tensors,
    inputs: Array,
    legal: Array | None = None,
) -> Gaussian | Categorical:
    outputs = architecture.actor_outputs(weights, inputs)
    if architecture.head == "categorical":
        return Categorical(outputs, legal)
    return Gaussian(outputs, weights[LOG_STD], architecture.head == "squashed")
