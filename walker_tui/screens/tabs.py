"""The charts, under their tabs, and the sparklines beside them."""

import math
import re
from datetime import datetime
from statistics import fmean

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Sparkline, TabbedContent, TabPane, Tabs

from walker_tui.plugins.base import ChartSpec
from walker_tui.report import figure
from walker_tui.report.lines import plugin_charts
from walker_tui.runs.snapshot import Snapshot
from walker_tui.screens.chart import Chart, ReturnChart, SharesChart
from walker_tui.screens.panes import MUTED, MemoryPane, Pane, PhasePane, lines, table

ALWAYS_CHARTED = ("training_return", "process_mb")


class EventPane(Pane):
    """Newest first."""

    def draw(self, snapshot: Snapshot) -> Content:
        return lines(
            Content.assemble(
                (f"{datetime.fromtimestamp(notice.time):%H:%M:%S} ", MUTED),
                (notice.text, "$text-warning" if notice.is_warning else ""),
            )
            for notice in reversed(snapshot.notices)
        )


def _tabs() -> dict[str, list[Widget]]:
    tabs: dict[str, list[Widget]] = {"Return": [ReturnChart()]}
    for spec in plugin_charts():
        chart = Chart(spec.metric, spec.title) if isinstance(spec, ChartSpec) else SharesChart(spec)
        tabs.setdefault(spec.tab, []).append(chart)
    last: dict[str, list[Widget]] = {
        "LR": [Chart("lr", "learning rate")],
        "Time": [PhasePane()],
        "Memory": [Chart("process_mb", "MB"), MemoryPane()],
        "Log": [VerticalScroll(EventPane())],
    }
    for title, widgets in last.items():
        tabs[title] = widgets + tabs.pop(title, [])
    return tabs


def _tab_id(title: str) -> str:
    """Textual's ids have only ASCII letters, digits, _ and -, and no digit first."""
    return re.sub(r"^[^a-z]|[^a-z0-9]", lambda found: f"_{ord(found[0])}", title.lower())


def _tab_pane(title: str, widgets: list[Widget]) -> TabPane:
    beside = [Sparklines()] if title == "Return" else []
    return TabPane(title, Horizontal(*widgets, *beside), id=_tab_id(title))


class Charts(Vertical):
    """A tab is built only once the run measures something for it, which keeps start-up short."""

    def __init__(self) -> None:
        super().__init__()
        self._tabs, self._metrics = _tabs(), set(ALWAYS_CHARTED)
        self._offered = self._wanted()

    def compose(self) -> ComposeResult:
        with TabbedContent():
            yield from (_tab_pane(title, self._tabs[title]) for title in self._offered)

    def on_mount(self) -> None:
        self.query_one(Tabs).can_focus = False

    def turn(self, forwards: bool) -> None:
        tabs = self.query_one(Tabs)
        if forwards:
            tabs.action_next_tab()
        else:
            tabs.action_previous_tab()

    def _has_data(self, widget: Widget) -> bool:
        return not isinstance(widget, Chart) or widget.metric in self._metrics

    def _wanted(self) -> list[str]:
        return [title for title, widgets in self._tabs.items() if any(map(self._has_data, widgets))]

    def _offer_new_charts(self) -> None:
        wanted = self._wanted()
        for place, title in enumerate(wanted):
            for widget in self._tabs[title]:
                widget.display = self._has_data(widget)
            if title not in self._offered:
                # Not next to another new one: a screen that is closing mounts nothing.
                following = next(each for each in wanted[place:] if each in self._offered)
                pane = _tab_pane(title, self._tabs[title])
                self.query_one(TabbedContent).add_pane(pane, before=_tab_id(following))
        self._offered = wanted

    def show(self, snapshot: Snapshot) -> None:
        if not self._metrics.issuperset(snapshot.metrics):
            self._metrics.update(snapshot.metrics)
            self.call_after_refresh(self._offer_new_charts)  # the figures come first
        if tab := self.query_one(TabbedContent).active_pane:
            for widget in tab.walk_children():
                if isinstance(widget, Chart | Pane | Sparklines):
                    widget.show(snapshot)


class Caption(Pane):
    def __init__(self, metric: str, label: str) -> None:
        super().__init__()
        self._metric, self._label = metric, label

    def draw(self, snapshot: Snapshot) -> Content:
        value = snapshot.metrics.get(self._metric, math.nan)
        text = figure(value, ".2f" if abs(value) < 10 else ".0f")
        return table([(self._label, Content.styled(text, "bold"))])


class Sparklines(Vertical):
    SERIES = (("training_return", "Training return"), ("episode_length", "Episode length"))

    def compose(self) -> ComposeResult:
        for metric, label in self.SERIES:
            yield Caption(metric, label)
            yield Sparkline(summary_function=fmean, id=metric)

    def show(self, snapshot: Snapshot) -> None:
        for sparkline in self.query(Sparkline):
            sparkline.data = [*filter(math.isfinite, snapshot.history.get(str(sparkline.id), ()))]
