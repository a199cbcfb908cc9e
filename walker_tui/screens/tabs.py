"""The charts, under their tabs, and the sparklines beside them."""

import math
from datetime import datetime
from statistics import fmean

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Sparkline, TabbedContent, TabPane, Tabs

from walker_tui.report import figure
from walker_tui.runs.snapshot import Snapshot
from walker_tui.screens.chart import Chart, ReturnChart
from walker_tui.screens.panes import MUTED, MemoryPane, Pane, PhasePane, lines, table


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
    return {
        "Return": [ReturnChart()],
        "Losses": [Chart("policy_loss", "policy"), Chart("value_loss", "value")],
        "KL": [Chart("approx_kl", "KL"), Chart("clip_fraction", "clipped")],
        "Entropy": [Chart("entropy", "entropy")],
        "Variance": [Chart("explained_variance", "explained variance")],
        "LR": [Chart("lr", "learning rate")],
        "Time": [PhasePane()],
        "Memory": [Chart("process_mb", "MB"), MemoryPane()],
        "Log": [VerticalScroll(EventPane())],
    }


class Charts(Vertical):
    def compose(self) -> ComposeResult:
        with TabbedContent():
            for title, widgets in _tabs().items():
                beside = [Sparklines()] if title == "Return" else []
                yield TabPane(title, Horizontal(*widgets, *beside), id=title.lower())

    def on_mount(self) -> None:
        self.query_one(Tabs).can_focus = False

    def turn(self, forwards: bool) -> None:
        tabs = self.query_one(Tabs)
        tabs.action_next_tab() if forwards else tabs.action_previous_tab()

    def show(self, snapshot: Snapshot) -> None:
        if tab := self.query_one(TabbedContent).active_pane:
            for widget in tab.walk_children():
                if isinstance(widget, Chart | Pane | Sparklines):
                    widget.show(snapshot)


class Caption(Pane):
    def __init__(self, metric: str, label: str) -> None:
        super().__init__()
        self._metric, self._label = metric, label

    def draw(self, snapshot: Snapshot) -> Content:
        value = figure(snapshot.metrics.get(self._metric), ".0f")
        return table([(self._label, Content.styled(value, "bold"))])


class Sparklines(Vertical):
    SERIES = (("training_return", "Training return"), ("episode_length", "Episode length"))

    def compose(self) -> ComposeResult:
        for metric, label in self.SERIES:
            yield Caption(metric, label)
            yield Sparkline(summary_function=fmean, id=metric)

    def show(self, snapshot: Snapshot) -> None:
        for sparkline in self.query(Sparkline):
            sparkline.data = [*filter(math.isfinite, snapshot.history.get(str(sparkline.id), ()))]
