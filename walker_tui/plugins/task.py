"""What a task may say about its family of envs. docs/extending.md has an example.

The defaults suit any Gymnasium env, so a task overrides only what is special about its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.features import Features
from walker_tui.envs.recipe import EnvRecipe, registered_name
from walker_tui.envs.rules import Rules
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import HostEnvs
from walker_tui.errors import InputError
from walker_tui.plugins.base import ConfigT, Plugin
from walker_tui.structs import Field

if TYPE_CHECKING:
    import gymnasium
    from gymnasium.envs.registration import EnvSpec
    from textual.screen import ModalScreen, Screen

    from walker_tui.cl.device import Device
    from walker_tui.engine.evaluation.episodes import EpisodeResult
    from walker_tui.engine.policy import Policy
    from walker_tui.engine.training.resources import Resources
    from walker_tui.engine.training.trainer import Trainer
    from walker_tui.engine.validation.finding import Finding
    from walker_tui.plugins.algorithm import Algorithm
    from walker_tui.screens.view import View

    Env = gymnasium.Env[Any, Any]

Rows = list[tuple[str, str]]  # a label and a text
CountTable = dict[str, dict[str, int]]  # by row, then by column


class ExactScore(NamedTuple):
    """A score that needs no episodes, and of which less is better."""

    name: str  # also that of the metric which the task's trainer reports
    of: Callable[[Policy], float]


class Task(Plugin[ConfigT]):
    env_ids: Sequence[str] = ()
    device_envs: Sequence[type[DeviceEnv]] = ()  # it owns their twins too
    parallel_envs: Mapping[str, str] = {}  # entry points for PettingZoo's registry, by id

    def owns(self, env_id: str) -> bool:
        """Whether runs of this env are its business. The first task that says so gets them."""
        return registered_name(env_id) in (*self.env_ids, *(k.twin for k in self.device_envs))

    def usual_id(self, env_id: str) -> str:
        """For an env that goes by several ids, the one that its runs and presets use."""
        return env_id

    # The config

    suits_defaults = False  # otherwise the `general` preset lies under its own
    gpu_preset: str | None = None
    preset_aliases: Mapping[str, str] = {}  # env ids that stand for a preset and that preset's env
    variant_keys: Sequence[str] = ()  # those that `variant` reads

    def variant(self, config: ConfigT) -> Any:
        """What its own config keys make of the env. It becomes `EnvRecipe.variant`."""
        return None

    def migrated(self, stored: dict[str, Any]) -> dict[str, Any]:
        """A checkpoint's config, changed so that it means today the env that it meant then."""
        return stored

    # The stock env

    needs_fresh_env = False  # for each episode, because a reset would not repeat a seed's exactly
    repeats = False  # its episodes depend on their seeds and actions alone, so tests can be shared
    test_episodes: int | None = None  # for a score, where the usual 100 would take too long

    def register_envs(self, gymnasium: Any) -> None:
        """Called when Gymnasium is imported, with that module."""

    def env_spec(self, recipe: EnvRecipe) -> EnvSpec | None:
        """For an env that is not in Gymnasium's registry."""
        return None

    def env_arguments(self, kwargs: dict[str, Any]) -> dict[str, Any]:
        """The `env_kwargs`, as the env's constructor needs them."""
        return kwargs

    def wrap(self, env: Env, recipe: EnvRecipe) -> Env:
        """Applies the variant, in training, tests and replay alike."""
        return env

    def exact_score(self, recipe: EnvRecipe) -> ExactScore | None:
        """If there is one, it takes the place of the mean of stock episodes."""
        return None

    rival_kinds: Sequence[str] = ()  # kinds of agent whose presence makes the policies rivals

    def with_opponent(self, recipe: EnvRecipe, strength: int) -> EnvRecipe:
        """For `eval --opponent`."""
        raise InputError(f"--opponent is for envs with an opponent, which {recipe.id} is not")

    # Training

    # For its shaping: keys of a step's `info`, and members of `Outcome`. An "i4" one is a mask.
    info_fields: Sequence[Field] = ()
    device_score_margin = 0.0  # by which the device score must pass the goal before a stock test
    device_score_interval = 1  # the fewest steps between device scores, where they cost much
    may_level_off = False  # a training return that stops rising is no reason to warn

    def observes_bytes(self, recipe: EnvRecipe) -> bool:
        """Whether observations are whole numbers from 0 to 255, whatever their type."""
        return False

    def rules(self, recipe: EnvRecipe) -> Rules | None:
        """For a game of two players, which a search can look ahead in."""
        return None

    def vector_envs(
        self, recipe: EnvRecipe, numbers: range, seed: int, step_limit: int | None
    ) -> HostEnvs | None:
        """Those with these `numbers`, if its library can step many quicker than one by one."""
        return None

    def wrap_for_training(self, env: Env) -> Env:
        """Puts the `info_fields` into each step's `info`."""
        return env

    def shaping(self, config: ConfigT, budget_used: float) -> Shaping:
        """The rewards to learn from, when this share of the budget is used."""
        reward = config.reward
        return Shaping(reward.scale, reward.step_coef, reward.max_progress_bonus)

    def features(self, recipe: EnvRecipe) -> Features | None:
        """A policy appends them itself. In training, the task's own envs must."""
        return None

    def turn_feature(self, recipe: EnvRecipe) -> Features | None:
        """Whose turn it is, for a game whose observation does not say."""
        return None

    def trainer(
        self, algorithm: Algorithm[Any], config: ConfigT, resources: Resources
    ) -> Trainer[Any]:
        """It may set `resources.task_envs` first, and may wrap the algorithm's trainer."""
        return algorithm.trainer(config, resources)

    def check_device_env(self, device: Device, kind: DeviceEnv) -> Iterable[Finding] | None:
        """Its part of `walker-tui check`. None asks for the usual comparison with the twin."""
        return None

    def try_device_env(self, device: Device, kind: DeviceEnv) -> Iterable[Finding]:
        """Quick checks before each run. If one fails, the env trains on the host."""
        return ()

    # Reports

    score_decimals = 1

    def library(self, env_id: str) -> str:
        """Whose stock env it is."""
        return "Gymnasium"

    def flags(self, recipe: EnvRecipe) -> dict[str, bool]:
        """Keys that it adds to live_stats.json. It sees every run's recipe."""
        return {}

    def title(self, env_id: str, flags: Mapping[str, bool]) -> str:
        """The env's name in messages, with whatever its `flags` say of the variant."""
        return env_id

    def log_columns(self, recipe: EnvRecipe, episode_length: float) -> dict[str, float]:
        """Extra columns for both CSV logs."""
        return {}

    def progress_rows(self, metrics: Mapping[str, float]) -> Rows:
        """Extra rows for the progress pane."""
        return []

    def record_rows(self, metrics: Mapping[str, float]) -> Rows:
        """If there are any, they stand in place of the training return and of "Solved"."""
        return []

    def ending(self, reward: float, info: Mapping[str, Any]) -> str:
        """How an episode ended that did not time out, given its last step."""
        return "terminated"

    def episode_details(self, env: Env) -> Any:
        """What `eval_tables` needs from an env whose episode has just ended."""
        return None

    def eval_tables(self, episodes: Sequence[EpisodeResult]) -> dict[str, CountTable]:
        """For `eval` to print, by their keys in its JSON."""
        return {}

    # Screens

    def view(self) -> type[View] | None:
        """What draws the env in the terminal. None shows the frames that the env renders."""
        return None

    def camera(self, env: Env) -> Callable[[], Any]:
        """What gives an episode's frames for videos and the window. The env has just been reset."""
        return env.render

    has_editor = has_opponent = False  # whether it has the two screens below

    def editor(self, recipe: EnvRecipe) -> ModalScreen[EnvRecipe | None]:
        """A screen on which the user changes the env. Training goes on in the one that it gives."""
        raise NotImplementedError

    def play_screen(self, policy: Policy, source: str) -> Screen[None]:
        """For `replay --play`."""
        raise InputError(f"--play is for envs with an opponent, which {policy.env} is not")


def register_device_vector_env(gymnasium: Any, env_id: str, twin: str) -> None:
    """Offers a device env to `gymnasium.make_vec`."""
    spec = gymnasium.spec(twin)
    gymnasium.register(
        env_id,
        vector_entry_point="walker_tui.vector:DeviceVectorEnv",
        reward_threshold=spec.reward_threshold,
        max_episode_steps=spec.max_episode_steps,
        kwargs={"env": twin},
    )
