"""What an algorithm must say about itself. docs/extending.md has an example."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from walker_tui.envs.facts import EnvFacts
from walker_tui.networks.description import Architecture
from walker_tui.plugins.base import ConfigT, Plugin

if TYPE_CHECKING:
    from walker_tui.cl.device import Device
    from walker_tui.config.other_names import OtherName
    from walker_tui.engine.training.resources import Resources
    from walker_tui.engine.training.trainer import Trainer
    from walker_tui.engine.validation.finding import Finding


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

    def memory_needs(self, facts: EnvFacts, config: ConfigT, device: Device | None) -> MemoryNeeds:
        """`device` is given if the learner will run on it as kernels."""
        return MemoryNeeds()

    def check_kernels(self, device: Device, facts: EnvFacts) -> Iterable[Finding]:
        """Its part of `walker-tui check`."""
        return ()
