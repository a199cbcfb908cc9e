"""The entry point of `walker_tui/LaserWalker-v0`."""

from gymnasium import Env
from gymnasium.envs.box2d.bipedal_walker import BipedalWalker
from gymnasium.wrappers import HumanRendering

from walker_tui.arrays import Array
from walker_tui.config.preset_files import preset
from walker_tui.config.request import checked, from_values
from walker_tui.errors import InputError
from walker_tui.tasks.walker.wrappers import LaserChase


def laser_walker(render_mode: str | None = None, **laser_keys: float) -> Env[Array, Array]:
    """The `laser` preset's env. `laser_keys` are config keys, which override it."""
    laser = checked(preset("laser") | from_values(laser_keys, "make()")).recipe().variant
    if laser is None:
        raise InputError("make(): this laser would never activate")
    if render_mode == "human":  # the walker's own window would lack the beam
        return HumanRendering(LaserChase(BipedalWalker("rgb_array"), *laser))
    return LaserChase(BipedalWalker(render_mode), *laser)


# Gymnasium looks here to see whether it can offer rgb_array_list.
laser_walker.metadata = BipedalWalker.metadata  # type: ignore[attr-defined]
