"""BipedalWalker, its Hardcore and custom versions, and the laser that may chase them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.recipe import EnvRecipe, registered_name
from walker_tui.envs.shaping import Shaping
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import CountTable, Rows, Task, register_device_vector_env
from walker_tui.tasks.walker.config import WalkerConfig, WalkerReward
from walker_tui.tasks.walker.design import RANGES, problem_with
from walker_tui.tasks.walker.device_env import CustomWalker, HardcoreWalker, Walker
from walker_tui.tasks.walker.ids import CUSTOM_WALKER, FALL_REWARD, HARDCORE, LASER_WALKER, WALKER
from walker_tui.tasks.walker.laser import Laser, laser_of
from walker_tui.tasks.walker.obstacles import Journey, endings_by_place, journey_of
from walker_tui.tasks.walker.shaping import INFO_FIELDS, shaping_at

if TYPE_CHECKING:
    from textual.screen import ModalScreen

    from walker_tui.cl.device import Device
    from walker_tui.engine.evaluation.episodes import EpisodeResult
    from walker_tui.engine.validation.finding import Finding
    from walker_tui.host.making import Env
    from walker_tui.screens.view import View

ENTRY_POINTS = {
    LASER_WALKER: "walker_tui.tasks.walker.laser_walker:laser_walker",
    CUSTOM_WALKER: "walker_tui.tasks.walker.custom_walker:CustomWalker",
}


def _suits_efficient(config: WalkerConfig) -> bool:
    is_short = (config.steps or math.inf) < 20_000_000 or (config.minutes or math.inf) < 1
    stops_early = (config.until or math.inf) <= 330 or config.max_episodes
    has_own_rewards = any(getattr(config.reward, key) != usual for key, usual in WalkerReward())
    return not (is_short or stops_early or has_own_rewards or config.laser)


class WalkerTask(Task[WalkerConfig]):
    env_ids = (LASER_WALKER,)
    device_envs = (Walker, HardcoreWalker, CustomWalker)

    # The config

    config_keys = WalkerConfig
    format_1_config = {"reward.fall_power": 2, "reward.last_metre_cost": 0}  # noqa: RUF012
    suits_defaults = True
    tuned_presets = (
        TunedPreset("efficient", "opencl", suits=_suits_efficient),
        TunedPreset("hardcore", "opencl", on_gpu="hardcore-gpu"),
    )
    gpu_preset = "gpu"
    preset_aliases = {LASER_WALKER: "laser"}  # noqa: RUF012
    variant_keys = tuple(f"laser_{name}" for name in Laser._fields)

    def config_problems(self, config: WalkerConfig) -> Iterable[tuple[str, str]]:
        if config.laser and not self.owns(config.env):
            yield "laser_activate_after", f"the laser chases only walkers, not {config.env}"
        if registered_name(config.env) == CUSTOM_WALKER:
            for name, value in config.env_kwargs.items():
                if name in RANGES and (problem := problem_with(name, value)):
                    yield f"env_kwargs.{name}", problem

    def variant(self, config: WalkerConfig) -> Laser | None:
        return config.laser

    # The stock env

    needs_fresh_env = True  # Box2D's solver order outlives a reset

    def register_envs(self, gymnasium: Any) -> None:
        stock = gymnasium.spec(WALKER)
        for env_id, entry_point in ENTRY_POINTS.items():
            gymnasium.register(
                env_id,
                entry_point,
                reward_threshold=stock.reward_threshold,
                max_episode_steps=stock.max_episode_steps,
            )
        register_device_vector_env(gymnasium, "walker_tui/DeviceWalker-v0", WALKER)
        register_device_vector_env(gymnasium, "walker_tui/DeviceWalkerHardcore-v0", HARDCORE)

    def wrap(self, env: Env, recipe: EnvRecipe) -> Env:
        from walker_tui.tasks.walker.wrappers import LaserChase

        laser = laser_of(recipe)
        return LaserChase(env, *laser) if laser else env

    # Training

    info_fields = INFO_FIELDS
    device_score_margin = 5.0  # so that a policy also passes on other terrains than the test's
    device_score_interval = 250_000

    def wrap_for_training(self, env: Env) -> Env:
        from walker_tui.tasks.walker.wrappers import ReportProgress

        return ReportProgress(env)

    def shaping(self, config: WalkerConfig, budget_used: float) -> Shaping:
        return shaping_at(config, budget_used)

    def check_device_env(self, device: Device, kind: DeviceEnv) -> Iterable[Finding] | None:
        from walker_tui.tasks.walker.checks import check_walker
        from walker_tui.tasks.walker.obstacle_checks import check_hardcore

        return check_hardcore(device, kind) if kind.twin == HARDCORE else check_walker(device, kind)

    # Reports

    def flags(self, recipe: EnvRecipe) -> dict[str, bool]:
        return {"has_laser": laser_of(recipe) is not None}

    def title(self, env_id: str, flags: Mapping[str, bool]) -> str:
        name = f"{WALKER} (changed)" if env_id == CUSTOM_WALKER else env_id
        return f"{name} with the laser" if flags.get("has_laser") else name

    def log_columns(self, recipe: EnvRecipe, episode_length: float) -> dict[str, float]:
        laser = laser_of(recipe)
        return {"laser_speed": laser.speed_at(episode_length)} if laser else {}

    def progress_rows(self, metrics: Mapping[str, float]) -> Rows:
        speed = metrics.get("laser_speed")
        return [] if speed is None else [("Laser speed", f"{speed:.3f} m a step")]

    def ending(self, reward: float, info: Mapping[str, Any]) -> str:
        if info.get("laser_hit"):
            return "caught"
        return "fell" if reward == FALL_REWARD else "finished"

    def episode_details(self, env: Env) -> Journey | None:
        return journey_of(env.unwrapped)

    def eval_tables(self, episodes: Sequence[EpisodeResult]) -> dict[str, CountTable]:
        journeys = [(episode.details, episode.ending) for episode in episodes if episode.details]
        return {"places": endings_by_place(journeys)} if journeys else {}

    # Screens

    def view(self) -> type[View]:
        from walker_tui.tasks.walker.view import WalkerView

        return WalkerView

    has_editor = True

    def editor(self, recipe: EnvRecipe) -> ModalScreen[EnvRecipe | None]:
        from walker_tui.tasks.walker.design_screen import DesignScreen

        return DesignScreen(recipe)
