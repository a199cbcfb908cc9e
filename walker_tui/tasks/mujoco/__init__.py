"""Gymnasium's MuJoCo envs. Those that move in a plane have kernels: see docs/mujoco.md."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from walker_tui.arrays import Array
from walker_tui.config.schema import Config
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.recipe import EnvRecipe, registered_name
from walker_tui.errors import InputError
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task
from walker_tui.tasks.mujoco.device_env import (
    HalfCheetah,
    Hopper,
    InvertedDoublePendulum,
    InvertedPendulum,
    PlanarEnv,
    Walker2d,
)

if TYPE_CHECKING:
    from walker_tui.cl.device import Device
    from walker_tui.engine.validation.finding import Finding
    from walker_tui.plugins.task import Env
    from walker_tui.screens.view import View

ALL_IDS = re.compile(
    r"(Ant|HalfCheetah|Hopper|Humanoid(Standup)?|Inverted(Double)?Pendulum|Pusher|Reacher|Swimmer"
    r"|Walker2d)-v[45]"
)
NO_OPENGL = (
    "MuJoCo needs OpenGL to draw this env. Without a display, install OSMesa (on Debian and "
    "Ubuntu, the package libosmesa6) and set the variable MUJOCO_GL=osmesa"
)


class MuJoCo(Task[Config]):
    """Those that train on the host, and that MuJoCo itself draws."""

    _lacks_opengl = False

    def owns(self, env_id: str) -> bool:
        return bool(ALL_IDS.fullmatch(registered_name(env_id)))

    def env_spec(self, recipe: EnvRecipe) -> None:
        """Gymnasium's own will do, once MuJoCo is ready."""
        try:
            import mujoco
        except ModuleNotFoundError as error:
            advice = "pip install 'gymnasium[mujoco]'"
            raise InputError(f"env {recipe.id!r} needs {error.name}: {advice}") from error
        if not mujoco.get_mju_user_warning():
            mujoco.set_mju_user_warning(_warn)

    def env_arguments(self, kwargs: dict[str, Any]) -> dict[str, Any]:
        """Gymnasium looks for `body.xml` only among its own models."""
        file = kwargs.get("xml_file")
        if isinstance(file, str | Path) and Path(file).is_file():
            return kwargs | {"xml_file": str(Path(file).absolute())}
        return kwargs

    def camera(self, env: Env) -> Callable[[], Any]:
        return partial(self._opengl_frame, env)

    def _opengl_frame(self, env: Env) -> Any:
        import mujoco

        if self._lacks_opengl:  # a second attempt would abort the process
            raise InputError(NO_OPENGL)
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # GLFW's
                return env.render()
        except (mujoco.FatalError, ImportError, RuntimeError) as error:
            self._lacks_opengl = True
            raise InputError(NO_OPENGL) from error


def _warn(text: str) -> None:
    """MuJoCo itself would write over the app's screen, and into a file in the user's folder."""
    warnings.warn(text, DeprecationWarning if "deprecated" in text else RuntimeWarning, 2)


class PlanarMuJoCo(MuJoCo):
    device_envs = (Hopper, Walker2d, HalfCheetah, InvertedPendulum, InvertedDoublePendulum)
    tuned_presets = (
        *(TunedPreset(name, "opencl") for name in ("hopper", "walker2d", "half-cheetah")),
        TunedPreset("inverted-pendulum", "opencl", also_for=[InvertedDoublePendulum.twin]),
    )
    device_score_interval = 500_000

    def owns(self, env_id: str) -> bool:
        return registered_name(env_id) in (kind.twin for kind in self.device_envs)

    def check_device_env(self, device: Device, kind: DeviceEnv) -> Iterable[Finding] | None:
        from walker_tui.engine.validation.twin import check_resets
        from walker_tui.tasks.mujoco.checks import STATES, check_steps, record_states

        if not isinstance(kind, PlanarEnv):  # a user's own
            return None
        return [
            *check_resets(device, kind),
            *check_steps(device, kind, record_states(kind, STATES)),
        ]

    def try_device_env(self, device: Device, kind: DeviceEnv) -> Iterable[Finding]:
        """A model of the user's may use something that a later MuJoCo has added."""
        from walker_tui.tasks.mujoco.checks import TRIAL_STATES, check_steps, record_states

        if "xml_file" not in kind.facts.recipe.kwargs:
            return ()
        return check_steps(device, kind, record_states(kind, TRIAL_STATES))

    def ending(self, reward: float, info: Mapping[str, Any]) -> str:
        return "fell"

    def view(self) -> type[View]:
        from walker_tui.tasks.mujoco.view import PlanarView

        return PlanarView

    def camera(self, env: Env) -> Callable[[], Array]:
        from walker_tui.tasks.mujoco.drawing import Camera, picture

        stock: Any = env.unwrapped
        return partial(picture, stock.model, stock.data, Camera(stock.model, stock.data))
