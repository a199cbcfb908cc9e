"""Distributions of actions, in NumPy."""

from collections.abc import Sequence

import numpy as np

from walker_tui.arrays import Array


class Gaussian:
    def __init__(self, mean: Array, log_std: Array) -> None:
        self._mean, self._log_std = mean, log_std

    def mode(self) -> Array:
        return self._mean

    def sample(self, random: np.random.Generator) -> Array:
        noise = random.standard_normal(self._mean.shape, np.float32)
        return np.asarray(self._mean + noise * np.exp(self._log_std))

    def log_prob(self, actions: Array) -> Array:
        noise = (actions - self._mean) * np.exp(-self._log_std)
        density = -(0.5 * noise**2 + self._log_std + 0.5 * np.log(2 * np.pi))
        return np.asarray(density.sum(-1), np.float32)


class SquashedGaussian(Gaussian):
    """The tanh of a Gaussian."""

    def mode(self) -> Array:
        return np.asarray(np.tanh(super().mode()))

    def sample(self, random: np.random.Generator) -> Array:
        return np.asarray(np.tanh(super().sample(random)))

    def log_prob(self, actions: Array) -> Array:
        return np.asarray(super().log_prob(np.arctanh(actions)) - np.log1p(-(actions**2)).sum(-1))


class Categorical:
    """An action is a choice's index, as an array of one float."""

    def __init__(self, logits: Array, legal: Array | None) -> None:
        logits = logits if legal is None else np.where(legal, logits, -np.inf)
        self._logits = logits - logits.max(-1, keepdims=True)

    def mode(self) -> Array:
        return np.asarray(self._logits.argmax(-1, keepdims=True), np.float32)

    def sample(self, random: np.random.Generator) -> Array:
        cumulative = np.exp(self._logits).cumsum(-1)
        total = cumulative[..., -1:]
        # Above zero, so the sum first reaches it at a choice whose probability is not zero.
        drawn = (1 - random.random(total.shape, np.float32)) * total
        return np.asarray((cumulative < drawn).sum(-1, keepdims=True), np.float32)

    def probabilities(self) -> Array:
        unnormalised = np.exp(self._logits)
        return np.asarray(unnormalised / unnormalised.sum(-1, keepdims=True))

    def logit(self, actions: Array) -> Array:
        """Relative to the largest."""
        return np.take_along_axis(self._logits, actions.astype(np.int64), -1)[..., 0]

    def log_prob(self, actions: Array) -> Array:
        log_total = np.log(np.exp(self._logits).sum(-1))
        return np.asarray(self.logit(actions) - log_total, np.float32)


class Product:
    """Independent choices, and then a Gaussian. An action is theirs side by side."""

    def __init__(self, choices: Sequence[Categorical], gaussian: Gaussian) -> None:
        self.choices, self._gaussian = choices, gaussian

    def mode(self) -> Array:
        return np.concatenate([*(each.mode() for each in self.choices), self._gaussian.mode()], -1)

    def sample(self, random: np.random.Generator) -> Array:
        choices = [each.sample(random) for each in self.choices]
        return np.concatenate([*choices, self._gaussian.sample(random)], -1)

    def log_prob(self, actions: Array) -> Array:
        total = self._gaussian.log_prob(actions[..., len(self.choices) :])
        for place, choice in enumerate(self.choices):
            total += choice.log_prob(actions[..., place, None])
        return total


Distribution = Gaussian | Categorical | Product
