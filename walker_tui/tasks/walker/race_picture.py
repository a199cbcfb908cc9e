"""A race of walkers as a picture for a video. Flat colours keep a GIF small."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw

from walker_tui.arrays import Array
from walker_tui.report.pictures import BACKGROUND, FAINT, RACE_PIXELS, TEXT, font
from walker_tui.tasks.walker.scene import FINISH_POINT, Scene

GROUND, GRASS, BOX = "#1f3326", "#5cb874", "#8b95a1"
PIXELS_PER_METRE = 30
CAMERA_AT = np.array([0.7, 0.55])  # shares of the width and the height
TRACK_MARGIN, TRACK_Y = 24, 18  # the strip at the top, which shows the whole course
MARK_METRES = 10
NAME_PIXELS, NAME_ROWS, LOWEST_NAME_Y = 13, 6, 106  # each name keeps its row, so none jumps


def race_picture(camera: Array, scenes: Mapping[str, Scene], colours: Sequence[str]) -> Image.Image:
    picture = Image.new("RGB", RACE_PIXELS, BACKGROUND)
    draw, (width, height) = ImageDraw.Draw(picture), RACE_PIXELS
    course = next(iter(scenes.values()))
    start, finish = course.start_x, course.ground[FINISH_POINT, 0]

    def pixels(points: Array) -> list[float]:
        scaled = (points - camera) * (PIXELS_PER_METRE, -PIXELS_PER_METRE)
        return list((CAMERA_AT * RACE_PIXELS + scaled).round().ravel().tolist())

    beyond = np.array([width / PIXELS_PER_METRE, 0])  # level ground fills the view at both ends
    ground = pixels(
        np.vstack([course.ground[0] - beyond, course.ground, course.ground[-1] + beyond])
    )
    draw.polygon([*ground, ground[-2], height, ground[0], height], GROUND)
    draw.line(ground, GRASS, 2)
    for corners in course.box_outlines:
        draw.polygon(pixels(corners), BOX)
    posts = {f"{metres} m": start + metres for metres in range(0, int(finish - start), MARK_METRES)}
    for text, x in {**posts, "finish": finish}.items():
        across, down = pixels(np.array([x, np.interp(x, *course.ground.T)]))
        draw.line([across, down, across, down + 12], GRASS, 2)
        draw.text((across, down + 16), text, GRASS, font(13), "mt")

    draw.line([TRACK_MARGIN, TRACK_Y, width - TRACK_MARGIN, TRACK_Y], FAINT, 2)
    for number, ((name, scene), colour) in enumerate(zip(scenes.items(), colours, strict=True)):
        for shape in (*scene.legs[0], *scene.legs[1], scene.hull):
            draw.polygon(pixels(shape), colour, BACKGROUND)
        across, row = pixels(scene.position)[0], LOWEST_NAME_Y - number % NAME_ROWS * NAME_PIXELS
        draw.text((across, row), name, colour, font(NAME_PIXELS), "ms")
        share = np.clip(scene.distance / (finish - start), 0, 1)
        place = TRACK_MARGIN + round(share * (width - 2 * TRACK_MARGIN))
        draw.ellipse([place - 5, TRACK_Y - 5, place + 5, TRACK_Y + 5], colour, BACKGROUND)
    draw.line([width - TRACK_MARGIN, TRACK_Y - 8, width - TRACK_MARGIN, TRACK_Y + 8], TEXT, 2)
    return picture
