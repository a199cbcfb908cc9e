import numpy as np

from walker_tui.screens.canvas import Canvas
from walker_tui.screens.picture import picture_rows


def test_dots_become_braille():
    canvas = Canvas(3, 1, ("under", "over"))
    canvas.line(np.array([[0, 3], [3, 3]]), "under")
    canvas.dots(np.array([[3, 0]]), "over")
    (strip,) = canvas.strips(["blank", "under", "over"])
    assert [(segment.text, segment.style) for segment in strip] == [("⣀", "under"), ("⠈ ", "over")]


def test_a_frame_keeps_its_shape_and_shows_without_colour():
    frame = np.full((80, 160, 3), 255, np.uint8)
    frame[:, 80:100] = (255, 0, 0)
    rows = picture_rows(frame, columns=20, rows=2, in_colour=False)
    assert ["".join(segment.text for segment in row) for row in rows] == ["    ⣿   "] * 2
    papers = [s.style.bgcolor.triplet for s in picture_rows(frame, 20, 2, in_colour=True)[0]]
    assert papers == [(255, 255, 255), (255, 0, 0), (255, 255, 255)]
