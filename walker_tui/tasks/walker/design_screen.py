"""The screen on which the user changes the walker and its world."""

from contextlib import closing
from dataclasses import replace
from typing import ClassVar

import gymnasium
import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from walker_tui.arrays import Array
from walker_tui.engine.evaluation.player import Player
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.screens.canvas import Canvas, FramedDrawing
from walker_tui.screens.dialogs import Prompt
from walker_tui.screens.key_bar import KeyBar
from walker_tui.screens.panes import MUTED, lines
from walker_tui.screens.view import VIEW_INKS
from walker_tui.tasks.walker.design import RANGES, Design, design_of, problem_with
from walker_tui.tasks.walker.drawing import Painter
from walker_tui.tasks.walker.ids import CUSTOM_WALKER
from walker_tui.tasks.walker.scene import START_POINT, Scene, read_scene

SLIDER_CELLS = 11
STRIDE = np.array([1.0, 0.3, -1.0, 0.3])  # an action that parts the legs
STRIDE_STEPS = 7
# Fixed, so that a change of size shows as one.
BODY_METRES, BODY_AT = np.array([5.0, 5.0]), np.array([0.5, 0.85])
COURSE_METRES, COURSE_AT = 40.0, np.array([0.05, 0.8])
CHOOSE, CHANGE = Binding.Group("Choose"), Binding.Group("Change")


def _posed(design: Design) -> Scene:
    with closing(Player(EnvRecipe(CUSTOM_WALKER, design.changes), 0)) as player:
        for _ in range(STRIDE_STEPS):
            player.take(STRIDE)
        return read_scene(player.env)


class Preview(FramedDrawing):
    INKS = (*VIEW_INKS, "frame", "title")
    COMPONENT_CLASSES: ClassVar[set[str]] = set(INKS)
    design: Design
    scene: Scene

    def show(self, design: Design, scene: Scene) -> None:
        self.design, self.scene = design, scene
        self.redraw()

    def _painted(self, canvas: Canvas, camera: Array, metres: Array, place: Array) -> Painter:
        painter = Painter(canvas, camera, metres, place)
        painter.ground(self.scene)
        painter.walker(self.scene)
        return painter


class BodyPreview(Preview):
    BORDER_TITLE = "The body"

    def paint(self, canvas: Canvas) -> None:
        design, start = self.design, self.scene.ground[START_POINT]
        painter = self._painted(canvas, start, BODY_METRES, BODY_AT)
        if design.wind:
            painter.push(self.scene, 1 if design.wind > 0 else -1)
        mass = design.hull.mass + 2 * (design.thigh.mass + design.shin.mass)
        legs = 2 * (design.thigh.half_length + design.shin.half_length)
        canvas.label(1, 0, f"{mass:.1f} kg, legs {legs:.1f} m", "caption")


class CoursePreview(Preview):
    BORDER_TITLE = "One of its courses"

    def paint(self, canvas: Canvas) -> None:
        scene = self.scene
        heights = [*scene.ground[scene.ground[:, 0] < COURSE_METRES, 1], *scene.hull[:, 1]]
        metres = np.array([COURSE_METRES, np.ptp(heights) / COURSE_AT[1]])
        self._painted(canvas, np.array([scene.start_x, min(heights)]), metres, COURSE_AT)


def _slider(name: str, value: float) -> Content:
    low, high, *_ = RANGES[name]
    before = round((value - low) / (high - low) * (SLIDER_CELLS - 1))
    after = ("─" * (SLIDER_CELLS - 1 - before), MUTED)
    return Content.assemble(("━" * before + "●", "$text-primary"), after)


class DesignScreen(ModalScreen[EnvRecipe | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "choose(-1)", "Choose", group=CHOOSE),
        Binding("down", "choose(1)", "Choose", group=CHOOSE),
        Binding("left", "change(-1)", "Change", group=CHANGE),
        Binding("right", "change(1)", "Change", group=CHANGE),
        Binding("t", "type", "Type"),
        Binding("r", "reset", "Stock"),
        Binding("enter", "apply", "Apply"),
        Binding("escape,q", "dismiss", "Cancel"),
    ]
    DEFAULT_CSS = """
    DesignScreen { background: $background; align: left top; }
    DesignScreen Horizontal { height: 2fr; min-height: 13; }
    DesignScreen #settings { width: 39; height: 100%; padding: 0 1; border: round $primary 60%; }
    DesignScreen BodyPreview { width: 1fr; }
    DesignScreen #meaning { height: 1; padding: 0 1; }
    """

    def __init__(self, recipe: EnvRecipe) -> None:
        super().__init__()
        self._recipe, self._design, self._row = recipe, design_of(recipe), 0

    @property
    def _name_chosen(self) -> str:
        return list(RANGES)[self._row]

    def compose(self) -> ComposeResult:
        heading = "[b]Change the walker[/]  Enter starts a new run from the present weights"
        yield Static(heading, id="status")
        yield Horizontal(Static(id="settings"), BodyPreview())
        yield Static(id="meaning", markup=False)
        yield CoursePreview()
        yield KeyBar(["Type"])

    def on_mount(self) -> None:
        self._set(self._design)

    def _set(self, design: Design) -> None:
        self._design, scene = design, _posed(design)
        for preview in self.query(Preview):
            preview.show(design, scene)
        self._list_settings()

    def _list_settings(self) -> None:
        rows = []
        for name in RANGES:
            value, is_chosen = getattr(self._design, name), name == self._name_chosen
            label = (f"{'▸' if is_chosen else ' '} {name:13}", "bold reverse" if is_chosen else "")
            figure = (f"{value:6g}", "bold $text-accent" if name in self._design.changes else "")
            rows.append(Content.assemble(label, " ", _slider(name, value), " ", figure))
        self.query_one("#settings", Static).update(lines(rows))
        low, high, _, meaning = RANGES[self._name_chosen]
        self.query_one("#meaning", Static).update(f"{meaning} From {low:g} to {high:g}.")

    def _set_chosen(self, value: float) -> None:
        self._set(replace(self._design, **{self._name_chosen: value}))

    def action_choose(self, step: int) -> None:
        self._row = (self._row + step) % len(RANGES)
        self._list_settings()

    def action_change(self, direction: int) -> None:
        low, high, step, _ = RANGES[self._name_chosen]
        value = round(getattr(self._design, self._name_chosen) + direction * step, 6)
        self._set_chosen(float(min(max(value, low), high)))

    def action_type(self) -> None:
        name = self._name_chosen

        def number(text: str) -> float:
            try:
                return float(getattr(replace(self._design, **{name: float(text)}), name))
            except ValueError as error:
                raise InputError(problem_with(name, text)) from error

        def take(text: str | None) -> None:
            if text is not None:
                self._set_chosen(number(text))

        self.app.push_screen(Prompt(name, f"{getattr(self._design, name):g}", number), take)

    def action_reset(self) -> None:
        self._set(Design())

    def action_apply(self) -> None:
        usual, own = (
            gymnasium.spec(each).max_episode_steps for each in (CUSTOM_WALKER, self._recipe.name)
        )
        steps = self._recipe.kwargs.get("max_episode_steps", own)
        limit = {} if steps == usual else {"max_episode_steps": steps}
        self.dismiss(EnvRecipe(CUSTOM_WALKER, self._design.changes | limit))
