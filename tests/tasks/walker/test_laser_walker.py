"""`walker_tui/LaserWalker-v0` keeps Gymnasium's contracts."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from walker_tui.tasks.walker.ids import LASER_WALKER
from walker_tui.tasks.walker.wrappers import BEAM_COLOUR


@pytest.fixture(autouse=True)
def no_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


def after_two_steps(render_mode):
    env = gymnasium.make(LASER_WALKER, render_mode=render_mode, laser_activate_after=1)
    env.reset(seed=0)
    for _ in range(2):
        env.step(np.zeros(4, np.float32))
    return env


def has_beam(picture):
    """The lidar is red too, but it fills little of any column."""
    return (picture == BEAM_COLOUR).all(axis=2).mean(axis=0).max() >= 0.5


def test_a_list_of_frames_shows_the_beam_appear():
    with after_two_steps("rgb_array_list") as env:
        assert [has_beam(frame) for frame in env.render()] == [False, False, True]


def test_the_window_shows_the_beam():
    import pygame

    with after_two_steps("human") as env:
        assert env.render_mode == "human" and env.render() is None
        assert has_beam(pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*(unwrapped version|infinity)")
@pytest.mark.parametrize("render_mode", [None, "rgb_array", "human"])
def test_gymnasiums_checker_passes_it(render_mode):
    with gymnasium.make(LASER_WALKER, render_mode=render_mode) as env:
        check_env(env)
        assert gymnasium.make(env.spec).observation_space == env.observation_space
