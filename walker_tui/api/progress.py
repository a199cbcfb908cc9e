"""What `walker_tui.train` shows as it runs: a bar in a terminal, or a plot in a notebook."""

import sys
import time
from html import escape
from typing import Any

from walker_tui.report import charts, count, duration, facts, progress_line, result_rows
from walker_tui.report.formats import percent_done, readable
from walker_tui.report.svg import plot_as_svg
from walker_tui.runs.snapshot import Snapshot

BAR_COLUMNS = 12
NOTES_SHOWN = 12


def is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


class Display:
    """This one shows nothing."""

    frame_seconds = 0.5
    _drawn_at = -frame_seconds

    def show(self, snapshot: Snapshot) -> None:
        if snapshot.is_over or time.monotonic() > self._drawn_at + self.frame_seconds:
            self._drawn_at = time.monotonic()
            self._draw(snapshot)

    def _draw(self, snapshot: Snapshot) -> None:
        pass

    def close(self) -> None:
        pass


class Bar(Display):
    frame_seconds = 0.2

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn
        from rich.table import Column

        line = TextColumn(
            "{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1)
        )
        self._bar = Progress(
            BarColumn(BAR_COLUMNS),
            line,
            console=Console(stderr=True, markup=False, highlight=False, emoji=False),
            auto_refresh=False,
            expand=True,
            redirect_stdout=False,
        )
        self._task, self._seen = self._bar.add_task("", total=1), 0
        self._last: Snapshot | None = None
        self._bar.start()

    def _draw(self, snapshot: Snapshot) -> None:
        self._last = snapshot
        for notice in snapshot.notices_after(self._seen):
            self._seen = notice.number
            if not notice.is_warning:  # the logger prints those
                self._bar.console.print(readable(notice.text), soft_wrap=True)
        self._bar.update(
            self._task,
            completed=snapshot.budget_used,
            description=_short_line(snapshot),
            refresh=True,
        )

    def close(self) -> None:
        self._bar.stop()
        if self._last and self._last.is_over:
            self._bar.console.print("\n".join(_result_lines(self._last)), soft_wrap=True)


class LivePlot(Display):
    def __init__(self) -> None:
        from IPython.display import display

        show: Any = display
        self._output = show({"text/plain": "Starting"}, raw=True, display_id=True)

    def _draw(self, snapshot: Snapshot) -> None:
        specs = [charts.scored_chart(snapshot), *charts.policy_charts(snapshot.metrics)]
        specs += charts.info_charts(snapshot.metrics)
        plots = [
            plot_as_svg(charts.plot_of(spec, snapshot), charts.whole_title(spec)) for spec in specs
        ]
        notes = [readable(each.text) for each in snapshot.notices if not each.is_warning]
        state = _result_lines(snapshot) if snapshot.is_over else [progress_line(snapshot)]
        text = "\n".join([*notes[-NOTES_SHOWN:], "", *state])
        html = f"<div>{''.join(plots)}</div><pre>{escape(text)}</pre>"
        self._output.update({"text/html": html, "text/plain": text}, raw=True)


def _short_line(snapshot: Snapshot) -> str:
    """It fits beside the bar in 80 columns."""
    done = f"{percent_done(snapshot.budget_used):>4} {duration(facts.elapsed(snapshot))}"
    mean = facts.run_score(snapshot, snapshot.metrics.get("training_return"))
    return f"{done}  {count(snapshot.steps)} steps  return {mean}  {snapshot.activity}"


def _result_lines(snapshot: Snapshot) -> list[str]:
    return [readable(f"{label:<12} {text}") for label, text in result_rows(snapshot)]


def display_for(progress: bool | None) -> Display:
    """None asks for one wherever a person is watching."""
    if progress is not None and not progress:
        return Display()
    if is_in_notebook():
        return LivePlot()
    return Bar() if progress or (sys.stderr and sys.stderr.isatty()) else Display()
