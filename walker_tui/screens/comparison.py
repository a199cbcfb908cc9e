"""The marked runs' curves, for any metric that they logged."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from walker_tui.experiments.comparison import Group, Over, grouped, logged_by, solved_scores
from walker_tui.experiments.curve import Curve
from walker_tui.experiments.stored_run import find_runs
from walker_tui.report import counted, score_text
from walker_tui.report.formats import readable
from walker_tui.screens.key_bar import KeyBar
from walker_tui.screens.overlay import colour_of, overlay, overlay_title

METRIC = Binding.Group("Metric")


class Curves(Widget):
    curves: Sequence[Curve | None] = ()
    goals: Sequence[float] = ()
    unit = "steps"

    def render(self) -> RenderableType:
        if not any(self.curves):
            return Text(" Nothing is logged for this.")
        return overlay(self.curves, self.goals, self.unit, *self.size)


def _legend_line(number: int, group: Group) -> Text:
    score = score_text(group.figures()["iqm"], group.runs[0].env)
    runs = group.runs[0].path.name if len(group.runs) == 1 else counted(len(group.runs), "run")
    words = readable(f"  stock score {score}  {runs}")
    return Text.assemble((group.name, f"bold {colour_of(number)}"), words)


class ComparisonScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", "Previous", group=METRIC, priority=True),
        Binding("right", "turn(1)", "Next", group=METRIC, priority=True),
        Binding("t", "toggle_axis", "Steps or time"),
        Binding("escape,q", "dismiss", "Back"),
    ]

    def __init__(self, runs: Sequence[Path]) -> None:
        """Raises `InputError` if none of them can be read."""
        super().__init__()
        self._warnings: list[str] = []
        self._groups = grouped(find_runs(runs, self._warnings.append), self._warnings.append)
        self._metrics, self._place = logged_by(self._groups), 0
        self._over: Over = "steps"

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        yield Curves()
        yield VerticalScroll(Static(), id="legend")
        yield KeyBar()

    def on_mount(self) -> None:
        self._show()

    def _show(self) -> None:
        metric, chart = self._metrics[self._place], self.query_one(Curves)
        warnings = list(self._warnings)
        chart.curves = [group.curve(self._over, warnings.append, metric) for group in self._groups]
        chart.goals = solved_scores(self._groups, metric)
        chart.unit = "steps" if self._over == "steps" else "secs"
        chart.refresh()
        place = (f"{self._place + 1} of {len(self._metrics)}  ", "bold")
        title = overlay_title(metric, scored=self._metrics[0])
        self.query_one("#status", Static).update(Content.assemble(place, title))
        legend = [_legend_line(number, group) for number, group in enumerate(self._groups)]
        legend += [Text(readable(f"{g.name}: {g.label}"), "dim") for g in self._groups]
        legend += [Text(readable(f"! {text}"), "yellow") for text in warnings]
        self.query_one("#legend Static", Static).update(Text("\n").join(legend))

    def action_turn(self, step: int) -> None:
        self._place = (self._place + step) % len(self._metrics)
        self._show()

    def action_toggle_axis(self) -> None:
        self._over = "time" if self._over == "steps" else "steps"
        self._show()
