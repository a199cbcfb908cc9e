"""Trains for a few updates, and compares each with torch as the live validator would."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.cl.device import Device
from walker_tui.config.request import checked, from_values
from walker_tui.config.schema import Backend, Config
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.validation.comparison import TOLERANCE
from walker_tui.engine.validation.finding import Finding
from walker_tui.envs.actions import Actions, CompositeActions
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.observations import ObservationLayout, Part
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.envs.transition import Transition
from walker_tui.networks.convolutions import image_of, is_picture
from walker_tui.plugins.algorithm import Algorithm

UPDATES = 3
EPISODE_STEPS = 20  # short, so that every rollout holds time-outs
NOISE = "noise"


@dataclass(frozen=True)
class LearnerCase:
    facts: EnvFacts  # from `noise_facts`, or of an env that has a device env
    envs: int
    steps: int
    backend: Backend = "opencl"
    settings: Mapping[str, object] = field(default_factory=dict)  # config keys that name the case
    common_settings: Mapping[str, object] = field(default_factory=dict)

    @property
    def is_noise(self) -> bool:
        return self.facts.recipe.id == NOISE

    def config(self, algorithm: str) -> Config:
        settings = {
            "env": self.facts.recipe.id,
            "algorithm": algorithm,
            "env_backend": "gymnasium" if self.is_noise else "opencl",
            "num_envs": self.envs,
            "update_interval": self.envs * self.steps,
            "max_steps": EPISODE_STEPS,
            "opencl_min_elements": 0,
        }
        return checked(from_values({**settings, **self.common_settings, **self.settings}, "check"))

    def describe(self, config: Config) -> str:
        facts = self.facts.of_agent(0) if self.facts.agents else self.facts
        widths = "-".join(map(str, (facts.inputs, *config.hidden, facts.actions.size)))
        kind = "discrete" if facts.actions.choice_counts else "continuous"
        kind = "composite" if isinstance(facts.actions, CompositeActions) else kind
        own = (f"{k}={v}" for k, v in self.settings.items() if k not in ("hidden", "activation"))
        network = " ".join([self.backend, widths, config.activation, kind, *own])
        return (
            f"{network}, {self.envs} {'' if self.is_noise else 'device '}envs × {self.steps} steps"
        )


def noise_facts(observations: int, actions: Actions) -> EnvFacts:
    return EnvFacts(EnvRecipe(NOISE), ObservationLayout.flat(observations), actions)


def picture_facts(shape: tuple[int, ...], actions: Actions, is_bytes: bool = True) -> EnvFacts:
    layout = ObservationLayout((Part((), shape),))
    return EnvFacts(EnvRecipe(NOISE), layout, actions, observes_bytes=is_bytes)


def noise_like(facts: EnvFacts) -> EnvFacts:
    """With an env's own sizes, and its picture if it has one."""
    if (image := image_of(facts.observations)) and is_picture(image) and not facts.extra_inputs:
        return picture_facts(facts.observations.parts[0].shape, facts.actions, facts.observes_bytes)
    return noise_facts(facts.inputs, facts.actions)


class NoiseEnvs:
    """Envs of any size, which reward matching the first observation and end at random."""

    def __init__(self, facts: EnvFacts, count: int) -> None:
        self._actions, self._random = facts.actions, np.random.default_rng(0)
        self._is_bytes = facts.observes_bytes
        self._observations = self._draw(count, facts.inputs)

    def _draw(self, *shape: int) -> Array:
        random = self._random
        return random.integers(4, size=shape) if self._is_bytes else random.normal(size=shape)

    def observe(self) -> Array:
        return self._observations

    def legal(self, is_final: bool = False) -> Array | None:
        if not (counts := self._actions.choice_counts):
            return None
        draws = self._random.random((len(self._observations), sum(counts)))
        least = np.minimum.reduceat(draws, [0, *accumulate(counts[:-1])], axis=1)
        return np.asarray(draws <= np.maximum(least.repeat(counts, axis=1), 0.5))

    def step(self, actions: Array) -> Transition:
        count = len(actions)
        reward = -np.abs(np.cos(actions).reshape(count, -1) - self._observations[:, :1]).mean(1)
        final, self._observations = self._draw(2, *self._observations.shape)
        draws = self._random.integers(EPISODE_STEPS, size=count)
        return Transition(
            observation=self._observations,
            final_observation=final,
            reward=reward,
            score=reward,
            length=np.ones(count, int),
            terminated=draws == 0,
            truncated=draws == 1,
            info={},
        )

    def state(self) -> Tensors:
        return {"observations": self._observations}

    def load(self, state: Tensors) -> None:
        self._observations = state["observations"]


def check_learner(device: Device, algorithm: Algorithm[Any], case: LearnerCase) -> Finding:
    config = case.config(algorithm.name)
    envs = NoiseEnvs(case.facts, case.envs) if case.is_noise else None
    trainer = algorithm.trainer(config, Resources(config, case.facts, case.backend, device, envs))
    errors: list[tuple[float, str]] = []
    for number in range(UPDATES):
        trainer.iterate(number, budget_used=0.0)
        errors += [(error, name) for name, error in trainer.prepare_check()().items()]
    worst, quantity = max(errors)
    section = f"The {algorithm.name} learner against torch"
    return Finding(section, f"{case.describe(config)} (worst: {quantity})", worst, TOLERANCE)
