"""What an algorithm must say about itself. docs/extending.md has an example."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from walker_tui.arrays import Array
from walker_tui.envs.actions import Choices
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.features import Features
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.networks.description import Architecture
from walker_tui.plugins.base import ConfigT, Plugin
from walker_tui.search.gumbel import SearchSettings
from walker_tui.search.models import SearchModel

if TYPE_CHECKING:
    from walker_tui.cl.device import Device
    from walker_tui.config.other_names import OtherName
    from walker_tui.engine.policy import Policy
    from walker_tui.engine.training.resources import Resources
    from walker_tui.engine.training.trainer import Trainer
    from walker_tui.engine.validation.finding import Finding
    from walker_tui.plugins.task import Task


class Tunable(NamedTuple):
    """A config key that the user may change while a run trains."""

    key: str
    hotkey: str  # not one of the training screen's own: see docs/app.md
    label: str


@dataclass(frozen=True)
class MemoryNeeds:
    """Rough sizes in bytes, each under the config key that would lower it."""

    host: Mapping[str, int] = field(default_factory=dict)
    device: Mapping[str, int] = field(default_factory=dict)


class Algorithm(Plugin[ConfigT], ABC):
    name: str  # the value of the config key `algorithm`
    backends: Sequence[str] = ("torch",)  # of `compute_chain`; "torch" is whatever runs on the host
    needs_discrete_actions = False
    plays_both_sides = False  # of a game; otherwise the task gives it an opponent
    learns_many_agents = False
    needs_host_envs = False
    network_keys: Sequence[str] = ()  # its own that give the weights their shape or meaning
    tunables: Sequence[Tunable] = ()  # besides `lr`
    other_names: Mapping[str, OtherName] = {}  # what other trainers call its keys
    stable_baselines_preset: str | None = None  # that library's defaults, for the key `policy`

    @abstractmethod
    def architecture(self, facts: EnvFacts, config: ConfigT) -> Architecture:
        """The networks, and how the policy acts. A saved policy is rebuilt from it.

        A checkpoint holds only the recipe and the spaces, so it may read no other facts.
        """

    @abstractmethod
    def trainer(self, config: ConfigT, resources: Resources) -> Trainer[Any]: ...

    def check_env(self, facts: EnvFacts) -> None:
        """Raises `InputError`, with the name of an algorithm that fits, if it cannot learn this."""
        if facts.agents and not self.learns_many_agents:
            raise InputError(
                f"algorithm is {self.name}, which has one agent, "
                f"but {facts.recipe.id} has {len(facts.agents)}: ppo can learn it"
            )
        if self.needs_discrete_actions and not isinstance(facts.actions, Choices):
            raise InputError(
                f"algorithm is {self.name}, which needs Discrete actions, "
                f"but {facts.recipe.id} has {facts.actions}: ppo can learn it"
            )

    def features(self, task: Task[Any], recipe: EnvRecipe) -> Features | None:
        """What its networks get besides the observation."""
        return task.features(recipe)

    def search_settings(self, config: ConfigT) -> SearchSettings:
        """How a saved policy searches. `simulations` is for its tests and replays."""
        return SearchSettings()

    def predictions(self, policy: Policy, inputs: Array, legal: Array) -> tuple[Array, Array]:
        """For a search of a game: [position, move] of logits, and each position's value."""
        raise InputError(f"a policy of {self.name} cannot search")

    def search_model(self, policy: Policy) -> SearchModel:
        """What its search plans with. By default that is the game's own rules."""
        return policy.rules_model(partial(self.predictions, policy))

    def memory_needs(self, facts: EnvFacts, config: ConfigT, device: Device | None) -> MemoryNeeds:
        """`device` is given if the learner will run on it as kernels."""
        return MemoryNeeds()

    def check_kernels(self, device: Device, facts: EnvFacts) -> Iterable[Finding]:
        """Its part of `walker-tui check`."""
        return ()
