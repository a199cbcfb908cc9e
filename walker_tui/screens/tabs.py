"""The charts, under their tabs, and the sparklines beside them."""

import re
from statistics import fmean

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Sparkline, TabbedContent, TabPane, Tabs

from walker_tui.plugins.base import ChartSpec, Explanation
from walker_tui.report import charts
from walker_tui.runs.snapshot import Snapshot
from walker_tui.screens.chart import Chart
from walker_tui.screens.panes import EventPane, Pane, PhasePane, table

ALWAYS_CHARTED = (charts.RETURN.metric, charts.MEMORY.metric)


def _tabs() -> dict[str, list[Widget]]:
    tabs: dict[str, list[Widget]] = {charts.RETURN.tab: [Chart(charts.RETURN)]}
    for spec in charts.plugin_charts():
        tabs.setdefault(spec.tab, []).append(Chart(spec))
    last: dict[str, list[Widget]] = {
        charts.EPISODE_LENGTH.tab: [Chart(charts.EPISODE_LENGTH)],
        charts.LEARNING_RATE.tab: [Chart(charts.LEARNING_RATE)],
        charts.SPEED.tab: [Chart(charts.SPEED)],
        "Time": [PhasePane()],
        charts.MEMORY.tab: [Chart(charts.MEMORY)],
        "Log": [VerticalScroll(EventPane(), can_focus=False)],
    }
    for title, widgets in last.items():
        tabs[title] = widgets + tabs.pop(title, [])
    return tabs


def _tab_id(title: str) -> str:
    """Textual's ids have only ASCII letters, digits, _ and -, and no digit first."""
    return re.sub(r"^[^a-z]|[^a-z0-9]", lambda found: f"_{ord(found[0])}", title.lower())


def _tab_pane(title: str, widgets: list[Widget]) -> TabPane:
    beside = [Sparklines()] if title == charts.RETURN.tab else []
    return TabPane(Content(title), Horizontal(*widgets, *beside), id=_tab_id(title))


class Charts(Vertical, can_focus=True):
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

    def scroll_log(self, rows: int) -> None:
        for log in self.query(VerticalScroll):
            log.scroll_relative(y=rows, animate=False)

    def _in_view(self) -> list[Widget]:
        tab = self.query_one(TabbedContent).active_pane
        return [widget for widget in tab.walk_children(Widget) if widget.display] if tab else []

    def explanations(self) -> dict[str, Explanation]:
        """Of the tab in view, by title."""
        found: dict[str, Explanation] = {}
        for widget in self._in_view():
            if isinstance(widget, Chart) and widget.spec.explanation:
                found[charts.whole_title(widget.spec)] = widget.spec.explanation
            elif isinstance(widget, Pane):
                found |= widget.explanations()
        return found

    def _has_data(self, widget: Widget) -> bool:
        return not isinstance(widget, Chart) or widget.metric in self._metrics

    def _wanted(self) -> list[str]:
        return [title for title, widgets in self._tabs.items() if any(map(self._has_data, widgets))]

    def _offer_new_charts(self) -> None:
        (first, *others), taken = self._tabs.items(), set(map(_tab_id, self._tabs))
        new: dict[str, list[Widget]] = {}
        metrics = sorted(self._metrics)
        for spec in (*charts.policy_charts(metrics), *charts.info_charts(metrics)):
            if spec.tab in new or _tab_id(spec.tab) not in taken:
                taken.add(_tab_id(spec.tab))
                new.setdefault(spec.tab, []).append(Chart(spec))
        self._tabs = dict([first, *new.items(), *others])
        wanted = self._wanted()
        for place, title in enumerate(wanted):
            for widget in self._tabs[title]:
                widget.display = self._has_data(widget)
            if title not in self._offered:
                # Not next to another new one: a screen that is closing mounts nothing.
                following = next(each for each in wanted[place:] if each in self._offered)
                pane = _tab_pane(title, self._tabs[title])
                self.query_one(TabbedContent).add_pane(pane, before=_tab_id(following))
                if any(isinstance(w, Chart) and charts.is_score(w.spec) for w in self._tabs[title]):
                    self.call_after_refresh(self._open_tab, title)
        self._offered = wanted

    def _open_tab(self, title: str) -> None:
        self.query_one(TabbedContent).active = _tab_id(title)

    def show(self, snapshot: Snapshot) -> None:
        if not self._metrics.issuperset(snapshot.metrics):
            self._metrics.update(snapshot.metrics)
            self.call_after_refresh(self._offer_new_charts)  # the figures come first
        for widget in self._in_view():
            if isinstance(widget, Chart | Pane | Sparklines):
                widget.show(snapshot)


class Caption(Pane):
    def __init__(self, spec: ChartSpec) -> None:
        super().__init__()
        self._spec = spec

    def draw(self, snapshot: Snapshot) -> Content:
        label, text = self._spec.title, charts.latest_value(self._spec, snapshot)
        return table([(label.capitalize(), Content.styled(text, "bold"))])


class Sparklines(Vertical):
    def compose(self) -> ComposeResult:
        for spec in (charts.RETURN, charts.EPISODE_LENGTH):
            yield Caption(spec)
            yield Sparkline(summary_function=fmean, id=spec.metric)

    def show(self, snapshot: Snapshot) -> None:
        for sparkline in self.query(Sparkline):
            sparkline.data = charts.series(snapshot, str(sparkline.id))[:, 1].tolist()
