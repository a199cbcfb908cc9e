"""The frames of `replay --history --video`: the race, above the learning curve and the score."""

import math
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from walker_tui.arrays import Array
from walker_tui.engine.evaluation.race import Race, Racer
from walker_tui.plugins import env_title, task_for
from walker_tui.report import count, score_text
from walker_tui.report.charts import Line, Plot
from walker_tui.report.pictures import (
    BACKGROUND,
    FAINT,
    QUIET,
    RACE_PIXELS,
    TEXT,
    colours_by_age,
    font,
)
from walker_tui.runs.snapshot import StockScore

PANEL_PIXELS = (RACE_PIXELS[0], 130)
CURVE_BOX = np.array([[300, 104], [700, 26]])  # its bottom left and top right
CURVE_POINTS = 300
MOST_FRAMES_PER_SECOND = 25
LAST_SECONDS = 1.5  # of play after the race is won


class Story(NamedTuple):
    """What the clip tells of the run."""

    curve: Array  # rows of a step and the training return
    best: StockScore | None


def _on_panel(shares: Array) -> list[float]:
    return list((CURVE_BOX[0] + shares * np.diff(CURVE_BOX, axis=0)).ravel().tolist())


def _draw_curve(draw: ImageDraw.ImageDraw, curve: Array, racers: list[Racer]) -> None:
    """Along the square root of the steps, since most is learned early."""
    last = max(curve[-1, 0], racers[-1].steps, 1)

    def points_at(steps: Array) -> Array:
        return np.array([last * np.sqrt(steps / last), np.interp(steps, *curve.T)]).T

    line = points_at(last * np.linspace(0, 1, CURVE_POINTS) ** 2)
    plot = Plot(last, [Line(line)])
    for share, text in plot.value_ticks(3):
        left, down, right, _ = _on_panel(np.array([[0, share], [1, share]]))
        draw.line([left, down, right, down], FAINT)
        draw.text((left - 8, down), text, QUIET, font(12), "rm")
    for share in (0.0, 0.01, 0.1, 0.5, 1.0):
        across, down = _on_panel(np.array([math.sqrt(share), 0]))
        draw.text((across, down + 8), count(share * last), QUIET, font(12), "mt")
    draw.text((CURVE_BOX[0, 0], 16), "Training return, by steps", QUIET, font(12), "ls")
    draw.line(_on_panel(plot.place(line)), TEXT, 2)
    marks = plot.place(points_at(np.array([racer.steps for racer in racers])))
    for mark, colour in zip(marks, colours_by_age(len(racers)), strict=True):
        x, y = _on_panel(mark)
        draw.ellipse([x - 5, y - 5, x + 5, y + 5], colour, BACKGROUND)


def _panel(story: Story, racers: list[Racer]) -> Image.Image:
    panel, recipe = Image.new("RGB", PANEL_PIXELS, BACKGROUND), racers[0].policy.recipe
    draw = ImageDraw.Draw(panel)
    draw.text((20, 28), env_title(recipe)[:32], TEXT, font(15), "ls")
    draw.text((20, 48), "One run's policies, by their age", QUIET, font(13), "ls")
    if best := story.best:
        draw.text((20, 92), score_text(best.mean, recipe.id), TEXT, font(36), "ls")
        what = (
            f"lowest {best.measure}"
            if best.measure
            else f"best score over {best.episodes} episodes"
        )
        draw.text((20, 114), what, QUIET, font(13), "ls")
    else:
        draw.text((20, 92), "No stock score yet", TEXT, font(18), "ls")
    if len(story.curve):
        _draw_curve(draw, story.curve, racers)
    return panel


def _side_by_side(race: Race, colours: list[str]) -> Image.Image:
    scene, racers = Image.new("RGB", RACE_PIXELS, BACKGROUND), len(race.racers)
    rows = max(1, round(math.sqrt(racers / 2)))
    columns = -(-racers // rows)
    width, height = RACE_PIXELS[0] // columns, RACE_PIXELS[1] // rows
    draw = ImageDraw.Draw(scene)
    for number, (racer, player) in enumerate(zip(race.racers, race.players, strict=True)):
        left, top = number % columns * width, number // columns * height
        frame = ImageOps.contain(Image.fromarray(player.frame()), (width - 4, height - 20))
        scene.paste(frame, (left + (width - frame.width) // 2, top + 18))
        caption = f"{racer.name}: {score_text(player.score, player.recipe.id)}"
        draw.text((left + width / 2, top + 14), caption, colours[number], font(13), "ms")
    return scene


def steps_per_frame(steps_per_second: float) -> int:
    return math.ceil(steps_per_second / MOST_FRAMES_PER_SECOND)


def race_frames(racers: list[Racer], seed: int, story: Story) -> Iterator[Array]:
    panel, colours = np.asarray(_panel(story, racers)), colours_by_age(len(racers))
    view_class = task_for(racers[0].policy.env).view()
    shares_scene = view_class is not None and view_class.shares_scene
    with closing(Race(racers, seed, drawn=not shares_scene)) as race:
        rate, names = race.players[0].steps_per_second, [racer.name for racer in racers]
        views = [*map(view_class, race.players)] if view_class and shares_scene else []
        steps_left = LAST_SECONDS * rate
        while steps_left > 0:
            if views:
                scene = views[-1].race_picture(dict(zip(names, views, strict=True)), colours)
            else:
                scene = _side_by_side(race, colours)
            yield np.vstack([np.asarray(scene), panel])
            for _ in range(steps_per_frame(rate)):
                race.step()
                steps_left -= race.has_winner
            for view in views:
                view.update()
