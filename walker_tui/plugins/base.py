"""What a task and an algorithm both declare: config keys, presets and charts."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

if TYPE_CHECKING:
    from walker_tui.config.schema import Config

ConfigT = TypeVar("ConfigT", bound="Config")


class Explanation(NamedTuple):
    """For a newcomer, in whole sentences."""

    what: str
    healthy: str
    advice: str


class ChartSpec(NamedTuple):
    """It is drawn once a run reports its metric. Charts with the same `tab` stand side by side."""

    tab: str
    metric: str
    title: str
    explanation: Explanation | None = None
    is_score: bool = False  # its metric is an `ExactScore`, so it is the first chart to be shown


class SharesChartSpec(NamedTuple):
    """A chart of up to three metrics that are shares of one whole."""

    tab: str
    labels: dict[str, str]  # by metric
    title: str
    explanation: Explanation | None = None


class TunedPreset(NamedTuple):
    """It applies by itself when the run has the env, env_kwargs and algorithm that it names."""

    name: str
    physics: Literal["opencl", "gymnasium"] | None = None  # only with this `env_backend`
    on_gpu: str | None = None  # the preset that takes the place of the task's `gpu_preset`
    suits: Callable[[Any], bool] = lambda config: True  # a further condition
    also_for: Sequence[str] = ()  # other envs that it applies to
    for_every_env: bool = False  # of the task, and not only the one that it names


class Plugin(Generic[ConfigT]):
    """Every command loads its module, which must not import Gymnasium, torch, OpenCL or Textual.

    Methods import those when they are called. Its presets are the files in presets/ beside it.
    """

    config_keys: type[ConfigT] | None = None  # a subclass of `Config` that adds its own keys
    fixed_keys: Sequence[str] = ()  # those that cannot change when a run is resumed
    format_1_config: Mapping[str, Any] = {}  # for its keys that older checkpoints lack
    later_keys: Sequence[str] = ()  # those that an older run's config.yaml lacks
    preset: str | None = None  # the one that all its runs get
    tuned_presets: Sequence[TunedPreset] = ()  # the first that fits is taken
    # Each of these lies over the tuned one, in any run whose config meets its condition.
    extra_presets: Mapping[str, Callable[[Any], bool]] = {}
    charts: Sequence[ChartSpec | SharesChartSpec] = ()

    @property
    def folder(self) -> Path:
        return Path(inspect.getfile(type(self))).parent

    def config_problems(self, config: ConfigT) -> Iterable[tuple[str, str]]:
        """Keys that do not go with the rest, each with the reason. It sees every run's config."""
        return ()

    def idle_keys(self, config: ConfigT) -> Iterable[tuple[str, str]]:
        """Its own keys that the rest of the config switches off, each with the reason."""
        return ()
