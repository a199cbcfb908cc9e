"""All that the web page shows, as plain data. dashboard.html lays it out and computes nothing."""

from typing import Any

from walker_tui.arrays import Array
from walker_tui.engine.run.remote import Reading
from walker_tui.plugins.base import ChartSpec
from walker_tui.report import charts, panes
from walker_tui.report.formats import readable
from walker_tui.report.panes import Entry
from walker_tui.runs.snapshot import Snapshot

Card = dict[str, Any]

VALUE_TICKS, STEP_TICKS = 5, 5  # as many as fit a phone
PLACE_DECIMALS = 4


def _rows_card(name: str, title: str, entries: list[Entry], is_wide: bool = False) -> Card:
    rows = [entry._replace(text=readable(entry.text))._asdict() for entry in entries]
    return {"id": name, "title": title, "is_wide": is_wide, "rows": rows}


def _chart_card(spec: charts.Spec, snapshot: Snapshot) -> Card:
    plot, title = charts.plot_of(spec, snapshot), charts.whole_title(spec)
    low, high = plot.value_range

    def placed(points: Array) -> object:
        return plot.place(points).round(PLACE_DECIMALS).tolist()

    if isinstance(spec, ChartSpec):
        title += f": {charts.latest_value(spec, snapshot)}"
    chart = {
        "lines": [(placed(line.points), line.ink) for line in plot.lines],
        "band": placed(plot.band),
        "marks": placed(plot.marks),
        "goals": [(goal - low) / (high - low) for goal in plot.near_goals],
        "legend": plot.legend,
        "value_ticks": plot.value_ticks(VALUE_TICKS),
        "step_ticks": plot.step_ticks(STEP_TICKS),
    }
    return {
        "id": f"chart-{charts.metric_of(spec)}",
        "title": title[0].upper() + title[1:],
        "is_wide": spec == charts.RETURN,
        "chart": chart,
    }


def _cards(snapshot: Snapshot) -> list[Card]:
    progress = [panes.budget_entry(snapshot), *panes.progress_entries(snapshot)]
    memory = [*panes.memory_entries(snapshot), *panes.purpose_entries(snapshot)]
    reported = {charts.RETURN.metric, *snapshot.metrics}
    specs = [
        spec for spec in charts.all_charts(snapshot.metrics) if charts.metric_of(spec) in reported
    ]
    return [
        _rows_card("progress", panes.progress_title(snapshot), progress),
        _rows_card("settings", "Settings", panes.setting_entries(snapshot)),
        _rows_card("device", panes.DEVICE_TITLE, panes.device_entries(snapshot)),
        _rows_card("validation", panes.VALIDATION_TITLE, panes.validation_entries(snapshot)),
        *(_chart_card(spec, snapshot) for spec in specs),
        _rows_card("phases", "Time", panes.phase_entries(snapshot)),
        _rows_card("memory", panes.MEMORY_TITLE, memory),
        _rows_card("events", "Log", panes.event_entries(snapshot), is_wide=True),
    ]


def describe_page(reading: Reading) -> dict[str, object]:
    snapshot, problem = reading.snapshot, readable(reading.problem)
    if snapshot is None:
        return {"title": "walker-tui", "problem": problem, "warnings": [], "cards": []}
    return {
        "title": readable(f"{snapshot.env}, seed {snapshot.seed}"),
        "state": panes.state_entry(snapshot.state)._asdict(),
        "activity": readable(snapshot.activity),
        "is_final": snapshot.is_over and not problem,
        "problem": problem,
        "warnings": [*map(readable, panes.warnings(snapshot))],
        "cards": _cards(snapshot),
    }
