"""Drawing in braille: two by four dots to a character."""

from itertools import pairwise
from typing import ClassVar

import numpy as np
from PIL import Image, ImageDraw
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from walker_tui.arrays import Array

BRAILLE_BLANK = 0x2800
DOT_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]], np.uint32).reshape(8, 1, 1)


def braille_codes(is_dot: Array) -> Array:
    """From [dot, row, column] to each character's code. One without dots is a space."""
    bits = np.where(is_dot, DOT_BITS, 0).sum(axis=0)
    return np.where(bits, BRAILLE_BLANK + bits, ord(" "))


class Canvas:
    """A `Surface` in the terminal. A character shows only the last of its inks."""

    def __init__(self, columns: int, rows: int, inks: tuple[str, ...]) -> None:
        self.columns, self.rows, self._inks = columns, rows, inks
        self.width, self.height = 2 * columns, 4 * rows
        self._image = Image.new("L", (self.width, self.height))
        self._draw = ImageDraw.Draw(self._image)
        self._labels: list[tuple[int, int, str, int]] = []

    def _number(self, ink: str) -> int:
        return self._inks.index(ink) + 1

    def line(self, points: Array, ink: str) -> None:
        self._draw.line(_flat(points), self._number(ink))

    def dots(self, points: Array, ink: str) -> None:
        self._draw.point(_flat(points), self._number(ink))

    def shape(self, points: Array, ink: str, *, filled: bool = True) -> None:
        self._draw.polygon(_flat(points), self._number(ink) if filled else 0, self._number(ink))

    def shade(self, points: Array, ink: str) -> None:
        """Fills a shape with sparse dots, so that a line shows on it without colour too."""
        inside = Image.new("1", self._image.size)
        ImageDraw.Draw(inside).polygon(_flat(points), 1)
        rows, columns = np.nonzero(np.asarray(inside)[::2, ::2])
        self.dots(2 * np.array([columns, rows]).T, ink)

    def label(self, column: int, row: int, text: str, ink: str) -> None:
        if 0 <= row < self.rows and 0 <= column <= self.columns - len(text):
            self._labels.append((column, row, text, self._number(ink)))

    def strips(self, styles: list[Style]) -> list[Strip]:
        dots = np.asarray(self._image).reshape(self.rows, 4, self.columns, 2)
        cells = dots.transpose(1, 3, 0, 2).reshape(8, self.rows, self.columns)
        inks = cells.max(axis=0)
        codes = braille_codes((cells == inks) & (inks > 0))
        for column, row, text, ink in self._labels:
            codes[row, column : column + len(text)] = [*map(ord, text)]
            inks[row, column : column + len(text)] = ink
        # A blank takes the ink before it, since each change of style costs the terminal bytes.
        inked = np.maximum.accumulate(np.where(inks, np.arange(self.columns), 0), axis=1)
        inks = np.take_along_axis(inks, inked, axis=1)

        strips = []
        lines = codes.astype(np.uint32).view(f"U{self.columns}")[:, 0].tolist()
        for text, row_inks in zip(lines, inks, strict=True):
            cuts = [0, *(np.flatnonzero(row_inks[1:] != row_inks[:-1]) + 1).tolist(), self.columns]
            runs = [
                Segment(text[start:end], styles[row_inks[start]]) for start, end in pairwise(cuts)
            ]
            strips.append(Strip(runs, self.columns))
        return strips


def _flat(points: Array) -> list[float]:
    return list(np.round(points).clip(-1e4, 1e4).ravel().tolist())


class Drawing(Widget):
    """A widget that paints a canvas. Its inks are component classes, coloured by the stylesheet.

    The stylesheet's borders and padding do not apply to it.
    """

    INKS: ClassVar[tuple[str, ...]] = ()

    def __init__(self) -> None:
        super().__init__()
        self._strips: list[Strip] | None = None
        self._ink_styles: list[Style] | None = None

    def paint(self, canvas: Canvas) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        self._strips = None
        self.refresh()

    def on_resize(self) -> None:
        self.redraw()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips = self._ink_styles = None

    def filtered(self, segments: list[Segment]) -> list[Segment]:
        for line_filter in self.get_line_filters():
            segments = line_filter.apply(segments, self.background_colors[1])
        return segments

    def _styles_now(self) -> list[Style]:
        """Blank's style and each ink's, as Textual's filters, such as NO_COLOR's, leave them."""
        if self._ink_styles is None:
            styles = [self.rich_style, *map(self.get_component_rich_style, self.INKS)]
            samples = self.filtered([Segment("x", style) for style in styles])
            self._ink_styles = [sample.style or Style() for sample in samples]
        return self._ink_styles

    def render_lines(self, crop: Region) -> list[Strip]:
        # In place of Textual's own, whose work on each line would cost more than the drawing.
        if self._strips is None:
            self._strips = self._draw(*self.size)
        strips = self._strips[crop.y : crop.bottom]
        strips += [Strip.blank(crop.right)] * (crop.height - len(strips))
        return [strip.crop(crop.x, crop.right) for strip in strips]

    def _draw(self, columns: int, rows: int) -> list[Strip]:
        return self.picture(columns, rows)

    def picture(self, columns: int, rows: int) -> list[Strip]:
        canvas = Canvas(max(columns, 1), max(rows, 1), self.INKS)
        self.paint(canvas)
        return canvas.strips(self._styles_now())


class FramedDrawing(Drawing):
    """Draws its own border, in its last two inks: the line's and the title's."""

    def _draw(self, columns: int, rows: int) -> list[Strip]:
        inside, (*_, line, lettering) = max(columns - 2, 1), self._styles_now()
        title = f" {self.BORDER_TITLE} "[: inside - 1] if self.BORDER_TITLE else ""
        rest = "─" * (inside - 1 - len(title))
        top = [Segment("╭─", line), Segment(title, lettering), Segment(f"{rest}╮", line)]
        side = Segment("│", line)
        middle = [[side, *strip, side] for strip in self.picture(inside, rows - 2)]
        bottom = [Segment(f"╰{'─' * inside}╯", line)]
        return [Strip(segments, inside + 2) for segments in (top, *middle, bottom)]
