"""An env's frame in braille: each character has a background, and dots in one other colour."""

from functools import lru_cache
from itertools import groupby

import numpy as np
from PIL import Image
from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from walker_tui.arrays import Array
from walker_tui.screens.canvas import braille_codes

FAINTEST = 40  # a difference in red, green and blue together that still earns dots
COLOUR_STEP = 15  # coarse colours repeat, and each change of style costs the terminal bytes


@lru_cache(4096)
def _style(ink: int, paper: int) -> Style:
    colours = (Color.from_rgb(*packed.to_bytes(3)) for packed in (ink, paper))
    return Style.from_color(*colours)


def _packed(colours: Array) -> Array:
    return np.asarray(np.rint(colours / COLOUR_STEP).astype(int) * COLOUR_STEP @ [65536, 256, 1])


def picture_rows(frame: Array, columns: int, rows: int, in_colour: bool) -> list[list[Segment]]:
    """As large as fits, undistorted."""
    height, width, _ = frame.shape
    scale = min(2 * columns / width, 4 * rows / height)
    columns, rows = max(1, round(scale * width / 2)), max(1, round(scale * height / 4))
    small = Image.fromarray(frame).resize((2 * columns, 4 * rows), Image.Resampling.BOX)
    dots = np.asarray(small, np.int32).reshape(rows, 4, columns, 2, 3)
    cells = dots.transpose(1, 3, 0, 2, 4).reshape(8, rows, columns, 3)

    # Dots go to what stands out most from the frame's usual colour.
    contrast = np.abs(cells - np.median(cells[0], axis=(0, 1))).sum(axis=-1)
    most = contrast.max(axis=0)
    least = contrast.min(axis=0) if in_colour else 0
    is_dot = (contrast > (least + most) / 2) & (most - least > FAINTEST)
    dotted = is_dot.sum(axis=0)[..., None]
    ink = cells.sum(axis=0, where=is_dot[..., None]) / np.maximum(dotted, 1)
    paper = cells.sum(axis=0, where=~is_dot[..., None]) / np.maximum(8 - dotted, 1)
    codes = braille_codes(is_dot)

    lines = []
    for row in np.stack([_packed(ink), _packed(paper), codes.astype(int)], axis=-1).tolist():
        runs = groupby(row, key=lambda cell: _style(*cell[:2]) if in_colour else None)
        lines.append([Segment("".join(chr(cell[2]) for cell in run), style) for style, run in runs])
    return lines
