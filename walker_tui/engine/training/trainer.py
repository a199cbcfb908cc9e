"""What a run asks of an algorithm: one iteration at a time, and its state."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

import numpy as np

from walker_tui.arrays import Tensors, group, grouped
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.config.schema import Config
from walker_tui.engine.policy import Policy, normaliser_in
from walker_tui.engine.training.resources import Resources
from walker_tui.envs.facts import ENDLESS_STEPS
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Envs, Episode, Restorable
from walker_tui.errors import BackendFault, InputError
from walker_tui.networks.normaliser import Normaliser
from walker_tui.networks.optimiser import Model, ModelState
from walker_tui.plugins import all_algorithms, task_for
from walker_tui.plugins.base import ConfigT
from walker_tui.schedules import factor_at

# Runs in a child process, and gives each quantity's error relative to the reference.
Check = Callable[[], dict[str, float]]


@dataclass(frozen=True)
class Iteration:
    steps: int
    episodes: list[Episode]  # that ended
    metrics: dict[str, float]  # the same keys every time, for the logs and the charts
    collecting_seconds: float = 0.0
    learning_seconds: float = 0.0
    diagnosis: str = ""  # in plain words, if training is going badly


class Queueing(NamedTuple):
    """For a trainer that gains from being asked for several updates at once."""

    most_updates: int
    steps_each: int


class Trainer(ABC, Generic[ConfigT]):
    queueing: Queueing | None = None
    # It goes on improving long after its stock score has stopped rising. So only its last policy
    # is tested, and that counts as the best unless it scores clearly less than an earlier one.
    outgrows_tests = False

    def __init__(self, config: ConfigT, resources: Resources) -> None:
        self.config, self.resources = config, resources

    @abstractmethod
    def iterate(self, number: int, budget_used: float) -> Iteration:
        """Collects and learns. Its random numbers depend on the seed and `number` alone."""

    def iterate_many(self, number: int, shares: Sequence[float]) -> list[Iteration]:
        """An iteration for each share of the budget, with the results of as many calls."""
        return [self.iterate(each, share) for each, share in enumerate(shares, number)]

    @abstractmethod
    def policy(self) -> Policy: ...

    @abstractmethod
    def state(self) -> Tensors:
        """For a checkpoint. It includes the policy's tensors."""

    def light_state(self) -> Tensors:
        """`state` without what is large and suits any policy, such as a replay buffer."""
        return self.state()

    @abstractmethod
    def load(self, state: Tensors, with_envs: bool = True) -> None: ...

    def start_from(self, state: Tensors, trained_with: Config) -> None:
        """Before the first iteration, takes the policy of another run. `state` may hold no more."""
        raise InputError(f"{self.config.algorithm} cannot start from another run's weights")

    def begin(self) -> None:
        """Called once for a new run, after any `start_from`, and never for a resumed one."""

    def retune(self, config: ConfigT) -> None:
        """The user has changed `lr`, or one of the algorithm's tunables."""
        self.config = config

    def prepare_check(self) -> Check:
        """Gathers the last iteration's live data, and changes nothing that training depends on.

        It is called for every backend but `torch`.
        """
        raise NotImplementedError(f"{type(self).__name__} has kernels, but no prepare_check")

    def evaluate_on_device(self, policy: Policy, count: int, seed: int) -> list[Episode]:
        """Deterministic episodes in the device's physics. There are none if that is not in use."""
        device, kind = self.resources.device, self.resources.device_env
        if not (device and kind):
            return []
        envs = SteppedEnvs(device, kind, count, seed, kind.facts.step_limit or ENDLESS_STEPS)
        return play_first_episodes(policy, envs)

    def random(self, stream: int, number: int) -> np.random.Generator:
        """For one purpose in one iteration. Streams from 100 up are taken."""
        return np.random.default_rng([self.config.seed, stream, number])


class ModelTrainer(Trainer[ConfigT]):
    """The usual kind, with one model, a normaliser and envs. A subclass adds `iterate`.

    That must leave a new copy of the model's weights in `weights`, for the policy.
    """

    def __init__(
        self,
        config: ConfigT,
        resources: Resources,
        model: Model,
        envs: Restorable,
        weights: Tensors,
    ) -> None:
        super().__init__(config, resources)
        self.model, self._saved_envs, self.weights = model, envs, weights
        inputs = model.architecture.inputs
        self.normaliser = Normaliser.identity(inputs, config.normalise_observations)
        model.load(ModelState.fresh(weights))

    def learning_rate(self, budget_used: float) -> float:
        schedule = self.config.lr_schedule or ((1.0, 0.0) if self.config.anneal_lr else None)
        return self.config.lr * factor_at(schedule, budget_used)

    def shaping(self, budget_used: float) -> Shaping:
        return task_for(self.config.env).shaping(self.config, budget_used)

    def policy(self) -> Policy:
        facts, algorithm = self.resources.facts, self.config.algorithm
        return Policy(
            facts.recipe,
            self.model.architecture,
            self.weights,
            self.normaliser,
            facts.observations,
            facts.actions,
            algorithm,
            all_algorithms()[algorithm].search_settings(self.config),
        )

    def state(self) -> Tensors:
        optimiser = self.model.state().optimiser_tensors()
        return self.policy().tensors() | optimiser | grouped("envs", self._saved_envs.state())

    def start_from(self, state: Tensors, trained_with: Config) -> None:
        self.weights = group("weights", state)
        self.normaliser = normaliser_in(state, self.config)
        self.model.load(ModelState.fresh(self.weights))

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        policy = Policy.from_tensors(state, self.config, self.resources.facts.recipe)
        self.weights, self.normaliser = policy.weights, policy.normaliser
        self.model.load(ModelState.from_tensors(state))
        if with_envs and (envs := group("envs", state)):
            self._saved_envs.load(envs)


def play_first_episodes(policy: Policy, envs: Envs) -> list[Episode]:
    """Each env's first episode, with deterministic actions."""
    observation, state = envs.observe(), None
    episodes: dict[int, Episode] = {}
    while len(episodes) < len(observation):
        action, state = policy.step(observation, envs.legal(), None, state)
        after = envs.step(action)
        observation = after.observation
        for env, episode in zip(np.flatnonzero(after.ended), after.episodes(), strict=True):
            episodes.setdefault(int(env), episode)
    return list(episodes.values())


def check_finite(values: dict[str, Any], number: int) -> None:
    if not np.isfinite(np.concatenate([*values.values()], axis=None)).all():
        name = next(name for name, value in values.items() if not np.isfinite(value).all())
        raise BackendFault(f"{name} is not finite after update {number + 1}")
