"""Panes of labelled figures. Each draws itself from a snapshot."""

import math
import time
from collections.abc import Iterable
from statistics import fmean

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Sparkline

from walker_tui.report import MISSING, count, duration, figure, result_rows, size
from walker_tui.runs.snapshot import Snapshot

Row = tuple[str, str | Content]
STATE_STYLES = {
    "training": "$text-success",
    "passed": "$text-success",
    "finished": "$text-success",
    "failed": "$text-error",
    "paused": "$text-warning",
    "testing": "$text-accent",
}


class Pane(Widget):
    """Repaints only when its text changes. Text is never read as markup."""

    def __init__(self) -> None:
        super().__init__()
        self._content = Content()

    def render(self) -> Content:
        return self._content

    def draw(self, snapshot: Snapshot) -> Content:
        raise NotImplementedError

    def show(self, snapshot: Snapshot) -> None:
        content = self.draw(snapshot)
        if not content.is_same(self._content):
            resized = content.plain.count("\n") != self._content.plain.count("\n")
            self._content = content
            self.refresh(layout=resized)


def table(rows: Iterable[Row]) -> Content:
    rows = list(rows)
    width = max(len(label) for label, _ in rows) + 1
    lines = (Content.assemble((label.ljust(width), "$text-muted"), text) for label, text in rows)
    return Content("\n").join(lines)


def stated(state: str) -> Content:
    return Content.styled(state, f"bold {STATE_STYLES.get(state, '$text-muted')}")


class StatusBar(Pane):
    def draw(self, snapshot: Snapshot) -> Content:
        title = Content.assemble(
            ("walker-tui", "bold"), f"  {snapshot.env}  seed {snapshot.seed}  "
        )
        return Content.assemble(title, stated(snapshot.state), f"  {snapshot.activity}")


class ProgressPane(Pane):
    BORDER_TITLE = "Progress"

    def draw(self, snapshot: Snapshot) -> Content:
        best, solved = snapshot.best, snapshot.solved
        budget = f" of {count(snapshot.step_budget)}" if snapshot.step_budget else ""
        left = "" if snapshot.seconds_left is None else f", {duration(snapshot.seconds_left)} left"
        score = best and Content.assemble((f"{best.mean:.1f}", "bold"), f" at {count(best.steps)}")
        when = solved and f"at {duration(solved.seconds)}, {count(solved.steps)} steps"
        rows: list[Row] = [
            ("Steps", f"{count(snapshot.steps)}{budget}"),
            ("Steps/s", count(snapshot.metrics.get("steps_per_second"))),
            ("Time", f"{duration(snapshot.seconds)}{left}"),
            ("Episodes", f"{snapshot.episodes:,}"),
            ("Stock score", score or "not tested yet"),
            ("Solved", Content.styled(when, "bold $text-success") if when else "not yet"),
        ]
        return Content("\n").join([self._bar(snapshot.budget_used), table(rows)])

    def _bar(self, share: float) -> Content:
        width = max(0, self.size.width - 5)
        done = round(share * width)
        rest = ("─" * (width - done), "$text-disabled")
        return Content.assemble(("━" * done, "$text-primary"), rest, f" {share:4.0%}")


class DevicePane(Pane):
    BORDER_TITLE = "Device"

    def draw(self, snapshot: Snapshot) -> Content:
        platform = snapshot.platform
        if platform is None:
            return Content("choosing one")
        rows = [("Learner", platform.backend), ("Physics", platform.env_backend)]
        return Content.assemble(
            table([*rows, ("CPU", f"{snapshot.cpu_percent:.0f}%")]), "\n", platform.device
        )


class MemoryPane(Pane):
    BORDER_TITLE = "Cache and memory"

    def draw(self, snapshot: Snapshot) -> Content:
        rows: list[Row] = [
            ("Process", size(snapshot.process_bytes) if snapshot.process_bytes else MISSING)
        ]
        if usage := snapshot.usage:
            reused = usage.pool_reuses / max(usage.pool_requests, 1)
            purposes = usage.bytes_by_purpose
            rows += [
                ("Kernels", f"{usage.programs} built, {size(usage.kernel_cache_bytes)} cached"),
                ("Pool", f"{size(usage.pool_bytes)}, {reused:.0%} reused"),
                ("Device", size(sum(purposes.values()))),
                *((f" {purpose}", size(held)) for purpose, held in purposes.items()),
            ]
        return table(rows)


class ValidationPane(Pane):
    BORDER_TITLE = "OpenCL against CPU"

    def draw(self, snapshot: Snapshot) -> Content:
        validation = snapshot.validation
        checked_at = validation.checked_at
        rows: list[Row] = [
            ("State", stated(validation.state)),
            ("Checks", str(validation.checks)),
            ("Age", f"{time.time() - checked_at:.0f} s" if checked_at else MISSING),
            ("Worst error", figure(validation.worst_error, ".1e")),
        ]
        return Content.assemble(table(rows), "\n", validation.worst_quantity or "")


class MessagePane(Pane):
    """Warnings stay. Under them stands the result, or until then the latest news."""

    def draw(self, snapshot: Snapshot) -> Content:
        self.border_title = "Result" if snapshot.is_over else "Events"
        warnings = [
            Content.styled(n.text, "$text-warning") for n in snapshot.notices if n.is_warning
        ]
        if snapshot.is_over:
            return Content("\n").join([*warnings, table(result_rows(snapshot))])
        news = [Content(notice.text) for notice in snapshot.notices if not notice.is_warning]
        return Content("\n").join([*warnings, *news[-3:]])


class Caption(Pane):
    def __init__(self, metric: str, label: str) -> None:
        super().__init__()
        self._metric, self._label = metric, label

    def draw(self, snapshot: Snapshot) -> Content:
        value = Content.styled(figure(snapshot.metrics.get(self._metric)), "bold")
        return table([(self._label, value)])


class RewardPane(Vertical):
    BORDER_TITLE = "Training episodes (not scores)"
    SERIES = (("training_return", "Return"), ("episode_length", "Length"))

    def compose(self) -> ComposeResult:
        for metric, label in self.SERIES:
            yield Caption(metric, label)
            yield Sparkline(summary_function=fmean, id=metric)

    def show(self, snapshot: Snapshot) -> None:
        for sparkline in self.query(Sparkline):
            sparkline.data = [*filter(math.isfinite, snapshot.history.get(str(sparkline.id), ()))]
