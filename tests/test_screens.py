"""Screens on made-up data. With UPDATE_SNAPSHOTS=1, their pictures are rewritten."""

import math
import os
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import eventually, screen_text, shown
from textual.widgets import DataTable

import walker_tui
from walker_tui.app import Shell, WatchApp
from walker_tui.model.recipe import EnvRecipe, Laser
from walker_tui.model.usage import CacheUsage, DeviceUsage, LayerUsage
from walker_tui.runs.snapshot import Notice, Platform, Snapshot, StockScore, Validation
from walker_tui.screens.canvas import Canvas
from walker_tui.screens.picture import picture_rows
from walker_tui.screens.replay import ReplayScreen
from walker_tui.screens.run_list import Choice, RunListScreen
from walker_tui.screens.stage import Stage

PICTURES = Path(__file__).parent / "snapshots"
TABS = 9


def made_up_run():
    share = np.linspace(0.01, 1, 100)
    history = {
        "steps": 12e6 * share,
        "training_return": 310 - 420 * np.exp(-6 * share),
        "training_return_std": 70 - 50 * share,
        "episode_length": 1200 - 600 * share,
        "policy_loss": 0.01 * np.sin(20 * share),
        "value_loss": np.exp(-3 * share),
        "steps_per_second": 9e5 + 0 * share,
    }
    score = StockScore(318.5, 4.2, 100, 6_000_000, 17.0, 320.1)
    return Snapshot(
        "BipedalWalker-v3",
        1,
        state="training",
        run_dir="runs/example",
        steps=12_000_000,
        step_budget=30_000_000,
        budget_used=0.4,
        seconds=25,
        seconds_left=20,
        metrics=dict.fromkeys(["approx_kl", "entropy", "explained_variance", "lr"], math.nan)
        | {name: float(series[-1]) for name, series in history.items()},
        tunables={"lr": 1e-3, "entropy_coef": 0, "clip": 0.2},
        history={name: tuple(series.tolist()) for name, series in history.items()},
        phase_seconds={"collecting": 9.0, "learning": 6.0, "testing": 8.0},
        solved_score=300,
        scores=(score,),
        best=score,
        solved=score,
        platform=Platform("opencl", "opencl", "A processor"),
        usage=DeviceUsage(
            {"rollout": 2_400_000, "weights": 50_000}, 3_000_000, 0, 10, 9, 2, 0.1, 10**7
        ),
        process_bytes=280_000_000,
        cpu_percent=190,
        validation=Validation("passed", 12, 2e-5, "policy loss"),
        notices=(Notice(1, 0.0, "Stock score 318.5 at step 6,000,000, solved", False),),
    )


def watching(snapshot, policy=None):
    return WatchApp(SimpleNamespace(snapshot=snapshot, policy=policy))


@pytest.fixture
def standing(tiny_run, monkeypatch):
    """A policy that is never played, so that the picture holds still."""
    monkeypatch.setattr(Stage, "play", lambda *_: None)
    return walker_tui.load_policy(tiny_run)


async def matches_picture(pilot, name):
    picture = PICTURES / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        await pilot.pause(1.5)
        picture.write_text(screen_text(pilot.app), encoding="utf-8")
    await shown(pilot, picture.read_text(encoding="utf-8"))


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_the_training_screen(standing, size):
    async with watching(made_up_run(), standing).run_test(size=size) as pilot:
        await matches_picture(pilot, f"training-{size[0]}")
        await pilot.press("right")
        await matches_picture(pilot, f"losses-{size[0]}")


async def test_the_replay_screen(standing):
    async with Shell(ReplayScreen(standing, "best.safetensors", 0, None)).run_test() as pilot:
        await matches_picture(pilot, "replay-80")


@pytest.mark.parametrize("theme", ["textual-dark", "textual-light"])
async def test_the_parts_of_the_walker_stand_out_in_each_theme(standing, theme):
    async with watching(made_up_run(), standing).run_test() as pilot:
        pilot.app.theme = theme
        await pilot.pause()
        stage = pilot.app.query_one(Stage)
        styles = [stage.get_component_rich_style(ink) for ink in ("left-leg", "right-leg", "hull")]
        colours = [*(style.color.triplet for style in styles), styles[0].bgcolor.triplet]
        assert min(math.dist(a, b) for n, a in enumerate(colours) for b in colours[:n]) > 80


@pytest.mark.parametrize("series", [(), (3.0,), (3.0,) * 9, (math.nan, 1e30, math.inf, -2.0)])
async def test_odd_sizes_series_and_text(standing, series):
    run = made_up_run()
    history = dict.fromkeys(run.history, series) | {"steps": tuple(map(float, range(len(series))))}
    text = "error: [/bold] a[i] [red]"
    notices = (Notice(1, 0.0, text, True),)
    metrics = dict.fromkeys(run.metrics, math.nan)
    odd = replace(run, history=history, metrics=metrics, notices=notices, steps=len(series))
    async with watching(odd, standing).run_test() as pilot:
        for size in [(20, 5), (1, 1), (80, 24)]:
            await pilot.resize_terminal(*size)
            await pilot.press(*["right"] * TABS)
        await shown(pilot, text)


async def test_tabs_come_in_order_as_the_run_measures_more(standing):
    feed = SimpleNamespace(snapshot=replace(made_up_run(), metrics={}), policy=standing)
    async with WatchApp(feed).run_test() as pilot:
        await shown(pilot, "Return  Time  Memory  Log")
        feed.snapshot = replace(feed.snapshot, metrics={"value_loss": 1.0, "lr": 0.1})
        await shown(pilot, "Return  Losses  LR  Time")
        feed.snapshot = replace(feed.snapshot, metrics={"mean_value": 1.0, "replay_size": 5})
        await shown(pilot, "Return  Losses  Values  Explore  LR  Time")
        await pilot.press("right")
        await shown(pilot, " value")
        assert [chart.metric for chart in pilot.app.query("#losses Chart") if chart.display] == [
            "value_loss"
        ]


def test_dots_become_braille():
    canvas = Canvas(3, 1, ("under", "over"))
    canvas.line(np.array([[0, 3], [3, 3]]), "under")
    canvas.dots(np.array([[3, 0]]), "over")
    (strip,) = canvas.strips(["blank", "under", "over"])
    assert [(segment.text, segment.style) for segment in strip] == [("⣀", "under"), ("⠈ ", "over")]


async def test_replay_pauses_steps_speeds_up_and_moves_on(tiny_run):
    screen = ReplayScreen(walker_tui.load_policy(tiny_run), "[x]", seed=4, episodes=2)
    async with Shell(screen).run_test() as pilot:
        stage = screen.query_one(Stage)
        await pilot.press("space", "n")
        await shown(pilot, "paused 1×  terrain 5  [x]")
        await pilot.press("full_stop", "full_stop")
        assert stage.player.steps == 2
        await shown(pilot, f"This step {stage.player.reward:+.3f}")
        await pilot.press("plus", "plus", "plus", "plus", "space")
        await eventually(pilot, lambda: stage.player.ended)
        await shown(pilot, "paused 8×  terrain 5")


@pytest.mark.parametrize(
    ("keys", "choice"),
    [
        (["enter"], Choice("replay", "runs/copy")),
        (["c"], Choice("resume", "runs/copy")),
        (["w"], Choice("watch", "runs/copy")),
        (["n", "enter"], Choice("new", "walker")),
    ],
)
async def test_the_list_of_runs(run_copy, keys, choice):
    async with Shell(RunListScreen()).run_test() as pilot:
        cells = [cell.plain for cell in pilot.app.query_one(DataTable).get_row_at(0)]
        assert cells[:3] == ["copy", "BipedalWalker-v3", "10.2k"] and cells[4] == "finished"
        await pilot.press(*keys)
    assert pilot.app.return_value == choice


async def test_an_empty_list_says_what_to_do():
    async with Shell(RunListScreen()).run_test() as pilot:
        await pilot.press("r")
        await shown(pilot, "Press n to train")


async def test_another_env_is_drawn_from_its_own_frames(cartpole_run):
    screen = ReplayScreen(walker_tui.load_policy(cartpole_run), "run", seed=0, episodes=None)
    async with Shell(screen).run_test() as pilot:
        await shown(pilot, " of 0 to 1")
        strips = screen.query_one(Stage).picture(78, 16)
        on_white = [s for strip in strips for s in strip if s.style.bgcolor.triplet == (255,) * 3]
        track = max(on_white, key=lambda segment: len(segment.text.strip()))
        assert len(on_white) >= 15 and len(track.text.strip()) >= 10
        assert "Contacts" not in screen_text(pilot.app)


def test_a_frame_keeps_its_shape_and_shows_without_colour():
    frame = np.full((80, 160, 3), 255, np.uint8)
    frame[:, 80:100] = (255, 0, 0)
    rows = picture_rows(frame, columns=20, rows=2, in_colour=False)
    assert ["".join(segment.text for segment in row) for row in rows] == ["    ⣿   "] * 2
    papers = [s.style.bgcolor.triplet for s in picture_rows(frame, 20, 2, in_colour=True)[0]]
    assert papers == [(255, 255, 255), (255, 0, 0), (255, 255, 255)]


@pytest.mark.parametrize(
    ("recipe", "words"),
    [
        (EnvRecipe("toy_envs:Fragile-v0", may_import=True), "draws no frames"),
        (EnvRecipe("toy_envs:Fragile-v0"), "would import code"),
    ],
)
async def test_an_env_that_cannot_be_shown_says_why(recipe, words):
    policy = SimpleNamespace(recipe=recipe, act=lambda *_: 0)
    async with watching(made_up_run(), policy).run_test(size=(200, 50)) as pilot:
        await shown(pilot, words)


async def test_the_beam_and_the_layers_caches_are_shown():
    recipe = EnvRecipe("BipedalWalker-v3", laser=Laser(0, 1.0, 0.0, 0.0))
    policy, run = SimpleNamespace(recipe=recipe, act=lambda *_: np.zeros(4)), made_up_run()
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
