"""The training screen, on made-up data."""

import math
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import eventually, screen_text, shown
from made_up import made_up_run

from walker_tui.app import WatchApp
from walker_tui.cl.usage import CacheUsage, LayerUsage
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.report.charts import RETURN, all_charts, plot_of
from walker_tui.runs.snapshot import Change, Notice, StockScore
from walker_tui.screens.env_pane import EnvPane
from walker_tui.tasks.walker.laser import Laser

TABS = 11


def watching(snapshot, policy=None):
    return WatchApp(SimpleNamespace(snapshot=snapshot, policy=policy))


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_the_training_screen(frozen_policy, matches_picture, size):
    async with watching(made_up_run(), frozen_policy).run_test(size=size) as pilot:
        await matches_picture(pilot, f"training-{size[0]}")
        await pilot.press("right")
        await matches_picture(pilot, f"losses-{size[0]}")


@pytest.mark.parametrize("theme", ["textual-dark", "textual-light"])
async def test_the_parts_of_the_walker_stand_out_in_each_theme(frozen_policy, theme):
    async with watching(made_up_run(), frozen_policy).run_test() as pilot:
        pilot.app.theme = theme
        await pilot.pause()
        pane = pilot.app.query_one(EnvPane)
        styles = [pane.get_component_rich_style(ink) for ink in ("accent", "primary", "subject")]
        colours = [*(style.color.triplet for style in styles), styles[0].bgcolor.triplet]
        assert min(math.dist(a, b) for n, a in enumerate(colours) for b in colours[:n]) > 80


@pytest.mark.parametrize(
    "series",
    [
        (math.nan, 1e30, math.inf, -2.0),
        *(pytest.param(flat, marks=pytest.mark.slow) for flat in [(), (3.0,), (3.0,) * 9]),
    ],
)
@pytest.mark.slow
async def test_odd_sizes_series_and_text(frozen_policy, series):
    run = made_up_run()
    history = dict.fromkeys(run.history, series) | {"steps": tuple(map(float, range(len(series))))}
    text = "error: [/bold] a[i] [red]"
    notices = (Notice(1, 0.0, text, True),)
    metrics = dict.fromkeys(run.metrics, math.nan)
    odd = replace(run, history=history, metrics=metrics, notices=notices, steps=len(series))
    async with watching(odd, frozen_policy).run_test() as pilot:
        for size in [(20, 5), (1, 1), (80, 24)]:
            await pilot.resize_terminal(*size)
            await pilot.press(*["right"] * TABS)
        await shown(pilot, text)


async def test_a_small_screen_shows_a_tiny_score_and_what_qualifies_it():
    best = StockScore(0.000471, 0.000031, 100, 1, 1.0, None, cut_episodes=37)
    changes, metrics = (Change(1, "lr", 0.1, 0.2),), {"training_return": -0.000463}
    run = replace(made_up_run(), state="finished", best=best, changes=changes, metrics=metrics)
    async with watching(run).run_test() as pilot:
        for text in ("0.000471 ± 0.000031", "return -0.000463", "with 1 change", "37 of 100 test"):
            await shown(pilot, text)


async def test_tabs_come_in_order_as_the_run_measures_more(frozen_policy):
    feed = SimpleNamespace(snapshot=replace(made_up_run(), metrics={}), policy=frozen_policy)
    async with WatchApp(feed).run_test(size=(160, 45)) as pilot:
        await shown(pilot, "Return  Time  Memory  Log")
        feed.snapshot = replace(feed.snapshot, metrics={"value_loss": 1.0, "lr": 0.1})
        await shown(pilot, "Return  Losses  LR  Time")
        feed.snapshot = replace(feed.snapshot, metrics={"mean_value": 1.0, "replay_size": 5})
        await shown(pilot, "Return  Losses  Values  Explore  LR  Time")
        await pilot.press("right")
        await shown(pilot, "Value ")
        assert [chart.metric for chart in pilot.app.query("#losses Chart") if chart.display] == [
            "value_loss"
        ]


@pytest.mark.parametrize(
    ("recipe", "words"),
    [
        (EnvRecipe("toy_envs:Fragile-v0", may_import=True), "draws no frames"),
        (EnvRecipe("toy_envs:Fragile-v0"), "would import code"),
    ],
)
async def test_an_env_that_cannot_be_shown_says_why(recipe, words):
    policy = SimpleNamespace(recipe=recipe, env=recipe.id, lineup=None, act_in=lambda *_: (0, None))
    async with watching(made_up_run(), policy).run_test(size=(200, 50)) as pilot:
        await shown(pilot, words)


async def test_the_beam_and_the_layers_caches_are_shown():
    recipe = EnvRecipe("BipedalWalker-v3", variant=Laser(0, 1.0, 0.0, 0.0))
    policy, run = (
        SimpleNamespace(
            recipe=recipe, env=recipe.id, lineup=None, act_in=lambda *_: (np.zeros(4), None)
        ),
        made_up_run(),
    )
    layers = LayerUsage(CacheUsage(11, 22, 33, 44_000), CacheUsage(55, 66, 77, 88_000), 30, 10)
    run = replace(run, usage=replace(run.usage, layers=layers))
    async with watching(run, policy).run_test(size=(200, 50)) as pilot:
        for text in (
            "laser 1.0 m",
            "75% OpenCL, 25% torch",
            "44kB, 33 evicted",
            "55 hits, 66 misses",
        ):
            await shown(pilot, text)


def test_every_chart_has_an_explanation():
    assert [spec.title for spec in all_charts() if not spec.explanation] == []


@pytest.mark.slow
async def test_each_pane_can_be_chosen_explained_and_made_to_fill_the_screen(frozen_policy):
    titles = ["The newest policy", "Progress", "Device", "Cache and memory", "against torch"]
    words = ["watch", "Only that score", "graphics card", "kernel cache", "torch repeats"]
    async with watching(made_up_run(), frozen_policy).run_test() as pilot:
        await shown(pilot, "Losses  KL")
        await pilot.press("right", "right", "i")
        await shown(pilot, "Kullback-Leibler")
        await pilot.press("escape", "f")
        for title, explained in zip(titles, words, strict=True):
            await pilot.press("tab")
            await shown(pilot, title)
            assert pilot.app.focused.outer_size == (80, 21)
            await pilot.press("i")
            await eventually(
                pilot,
                lambda text=explained: (
                    text in " ".join(screen_text(pilot.app).replace("│", "").split())
                ),
            )
            await pilot.press("escape")
        await pilot.press("escape")
        assert all(title in screen_text(pilot.app) for title in titles)


def test_a_far_goal_does_not_flatten_the_curve():
    near, far = (plot_of(RETURN, replace(made_up_run(), solved_score=s)) for s in (400, 5000))
    assert near.value_range[1] > 400 > far.value_range[1]
    assert ("solved at 5000", "goal") in far.legend


async def test_the_clock_runs_between_reports_and_an_env_without_a_kernel_has_no_device_score():
    best = replace(made_up_run().best, device_mean=None)
    run = replace(made_up_run(), best=best, seconds=0, seconds_at=time.time() - 3600)
    async with watching(run).run_test() as pilot:
        await shown(pilot, "Time        1:0")
        assert "Device score" not in screen_text(pilot.app)
