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
from walker_tui.screens.chart import Chart, RecordChart, ReturnChart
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
    return {
        "Return": [ReturnChart()],
        "Record": [RecordChart("random"), RecordChart("search")],
        "Losses": [Chart("policy_loss", "policy"), Chart("value_loss", "value")],
        "KL": [Chart("approx_kl", "KL"), Chart("clip_fraction", "clipped")],
        "Values": [Chart("mean_value", "mean value"), Chart("beyond_range", "beyond the range")],
        "Explore": [
            Chart("exploration", "noise or epsilon"),
            Chart("replay_size", "in the buffer"),
        ],
        "Entropy": [Chart("entropy", "entropy")],
        "Variance": [Chart("explained_variance", "explained variance")],
        "LR": [Chart("lr", "learning rate")],
        "Time": [PhasePane()],
        "Memory": [Chart("process_mb", "MB"), MemoryPane()],
        "Log": [VerticalScroll(EventPane())],
    }


class Charts(Vertical):
    _offered: set[str] | None = None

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

    def _offer(self, metrics: set[str]) -> None:
        """Only the charts of what this run measures."""
        tabs = self.query_one(TabbedContent)
        for tab in self.query(TabPane):
            charts = list(tab.query(Chart))
            for chart in charts:
                chart.display = chart.metric in metrics
            is_wanted = not charts or any(chart.display for chart in charts)
            (tabs.show_tab if is_wanted else tabs.hide_tab)(str(tab.id))

    def show(self, snapshot: Snapshot) -> None:
        if (metrics := {*ALWAYS_CHARTED, *snapshot.metrics}) != self._offered:
            self._offer(metrics)
            self._offered = metrics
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
