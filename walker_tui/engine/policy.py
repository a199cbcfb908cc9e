"""A trained policy, in NumPy alone."""

import os
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from walker_tui.errors import InputError
from walker_tui.model.actions import ActionBounds
from walker_tui.model.network import LOG_STD, Architecture, Array, Tensors
from walker_tui.model.normaliser import Normaliser
from walker_tui.runs.checkpoint import Checkpoint, group, grouped, read_checkpoint
from walker_tui.runs.directory import find_checkpoint, with_newest_run

NORMALISER_FIELDS = ("mean", "variance", "count")


@dataclass(frozen=True)
class Policy:
    env: str
    architecture: Architecture
    weights: Tensors
    normaliser: Normaliser
    bounds: ActionBounds

    def predict(
        self,
        obs: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
    ) -> tuple[Array, None]:
        """Actions for raw observations, single or batched, as Stable-Baselines3 returns them."""
        observations, size = np.asarray(obs), self.architecture.observations
        if observations.shape[-1:] != (size,):
            raise InputError(f"{self.env} has {size} observations, not {observations.shape}")
        if action_masks is not None:
            raise InputError(f"{self.env} has continuous actions, which cannot be masked")
        inputs = self.normaliser.apply(observations)
        actions = self.architecture.forward(self.weights, "actor", inputs)
        if not deterministic:
            actions += np.exp(self.weights[LOG_STD]) * np.random.standard_normal(actions.shape)
        return self.bounds.to_env(actions), None

    def tensors(self) -> Tensors:
        normaliser = {
            name: np.asarray(getattr(self.normaliser, name)) for name in NORMALISER_FIELDS
        }
        return (
            grouped("weights", self.weights)
            | grouped("normaliser", normaliser)
            | grouped("action_bounds", {"low": self.bounds.low, "high": self.bounds.high})
        )

    @classmethod
    def from_tensors(
        cls, tensors: Tensors, env: str, activation: Literal["tanh", "relu"]
    ) -> "Policy":
        weights = group("weights", tensors)
        names = takewhile(weights.__contains__, (f"actor.{depth}.bias" for depth in count()))
        *hidden, actions = (len(weights[name]) for name in names)
        mean, variance, seen = (tensors[f"normaliser.{name}"] for name in NORMALISER_FIELDS)
        return cls(
            env,
            Architecture(len(mean), actions, tuple(hidden), activation),
            weights,
            Normaliser(mean, variance, float(seen)),
            ActionBounds(**group("action_bounds", tensors)),
        )

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, source: Path) -> "Policy":
        try:
            env, activation = str(checkpoint.config["env"]), checkpoint.config["activation"]
            policy = cls.from_tensors(checkpoint.tensors, env, activation)
            shapes = {name: weight.shape for name, weight in policy.weights.items()}
            if shapes != policy.architecture.shapes() or activation not in ("tanh", "relu"):
                raise ValueError("its networks are of no known shape")
        except (LookupError, ValueError, TypeError) as error:
            raise InputError(f"{source}: holds no whole policy ({error})") from error
        return policy


def read_policy(path: str | os.PathLike[str]) -> Policy:
    file = find_checkpoint(Path(path).expanduser())
    try:
        return Policy.from_checkpoint(read_checkpoint(file), file)
    except InputError as error:
        raise InputError(with_newest_run(str(error))) from error
