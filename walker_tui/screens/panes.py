"""Panes of labelled figures. Each draws itself from a snapshot."""

import time
from collections.abc import Iterable

from textual.content import Content
from textual.widget import Widget

from walker_tui.cl.usage import LayerUsage
from walker_tui.plugins import task_for
from walker_tui.report import (
    MISSING,
    count,
    duration,
    figure,
    score_text,
    size,
)
from walker_tui.report.lines import all_tunables, record_rows, unsolved
from walker_tui.runs.snapshot import Snapshot

Row = tuple[str, str | Content]
MUTED = "$foreground 65%"
STATE_STYLES = {
    "training": "$text-success",
    "passed": "$text-success",
    "finished": "$text-success",
    "failed": "$text-error",
    "dead": "$text-error",
    "paused": "$text-warning",
    "testing": "$text-accent",
}
FEWEST_PROGRESS_ROWS = 6
ROOMY_ROWS = 4  # with fewer, a pane shows only its gist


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
            self._content = content
            self.refresh(layout=self.styles.is_auto_height)


def lines(parts: Iterable[Content]) -> Content:
    return Content("\n").join(parts)


def table(rows: Iterable[Row]) -> Content:
    rows = list(rows)
    width = max((len(label) for label, _ in rows), default=0) + 1
    return lines(Content.assemble((label.ljust(width), MUTED), text) for label, text in rows)


def bar(share: float, width: int) -> Content:
    done = round(share * max(width, 0))
    return Content.assemble(
        ("━" * done, "$text-primary"), ("─" * (width - done), "$foreground 25%")
    )


def stated(state: str) -> Content:
    return Content.styled(state, f"bold {STATE_STYLES.get(state, MUTED)}")


class StatusBar(Pane):
    def draw(self, snapshot: Snapshot) -> Content:
        title = Content.assemble(
            ("walker-tui", "bold"), f"  {snapshot.env}  seed {snapshot.seed}  "
        )
        detail = "the trainer has gone; --resume goes on" if snapshot.state == "dead" else ""
        return Content.assemble(title, stated(snapshot.state), f"  {detail or snapshot.activity}")


def _budget_rows(snapshot: Snapshot) -> list[Row]:
    rate = snapshot.metrics.get("steps_per_second")
    if snapshot.is_over and snapshot.train_seconds:
        rate = snapshot.steps / snapshot.train_seconds
    budget = f" of {count(snapshot.step_budget)}" if snapshot.step_budget else ""
    left = "" if snapshot.seconds_left is None else f", {duration(snapshot.seconds_left)} left"
    return [
        ("Steps", f"{count(snapshot.steps)}{budget}"),
        ("Steps/s", count(rate)),
        ("Time", f"{duration(snapshot.seconds)}{left}"),
    ]


def _score_rows(snapshot: Snapshot) -> list[Row]:
    best, solved = snapshot.best, snapshot.solved
    score: str | Content = "not tested yet"
    if best:
        mean = score_text(best.mean, snapshot.env)
        score = Content.assemble((mean, "bold"), f" ± {best.std:.1f}")
    if record := record_rows(snapshot):
        return [("Stock score", score), *record]
    when = solved and f"at {duration(solved.seconds)}, {count(solved.steps)} steps"
    return [
        ("Stock score", score),
        ("Solved", Content.styled(when, "bold $text-success") if when else unsolved(snapshot)),
        ("Device score", score_text(best.device_mean if best else None, snapshot.env)),
    ]


def _tunable_rows(snapshot: Snapshot) -> list[Row]:
    rows: list[Row] = [("Learning rate", figure(snapshot.metrics.get("lr"), ".2e"))]
    for key, tunable in all_tunables().items():
        if key in snapshot.tunables:
            rows.append((tunable.label, f"{snapshot.tunables[key]:g}"))
    return rows


class ProgressPane(Pane):
    def draw(self, snapshot: Snapshot) -> Content:
        self.border_title = "Result" if snapshot.is_over else "Progress"
        rows: list[Row] = [
            *_budget_rows(snapshot),
            *_score_rows(snapshot),
            ("Episodes", f"{snapshot.episodes:,}"),
            *task_for(snapshot.env).progress_rows(snapshot.metrics),
            ("", ""),
            *_tunable_rows(snapshot),
            ("", ""),
            ("Directory", snapshot.run_dir or MISSING),
        ]
        used = bar(snapshot.budget_used, self.size.width - 5) + f" {snapshot.budget_used:4.0%}"
        shown = max(FEWEST_PROGRESS_ROWS, self.size.height - 1)
        return lines([used, table(rows[:shown])])


class DevicePane(Pane):
    BORDER_TITLE = "Device"

    def draw(self, snapshot: Snapshot) -> Content:
        platform = snapshot.platform
        if platform is None:
            return Content.styled("choosing one", MUTED)
        if self.size.height < ROOMY_ROWS:
            return Content(f"{platform.device}\n{platform.backend}, env {platform.env_backend}")
        cpu = f"{snapshot.cpu_percent:.0f}% of a core"
        rows = [("Learner", platform.backend), ("Physics", platform.env_backend), ("CPU", cpu)]
        return lines([Content(platform.device), table(rows)])


def layer_rows(layers: LayerUsage, brief: bool) -> list[Row]:
    on_device = layers.opencl_calls / max(layers.opencl_calls + layers.torch_calls, 1)
    if brief:
        return [("Layers", f"{on_device:.0%} on OpenCL")]
    rows: list[Row] = [("Layers", f"{on_device:.0%} OpenCL, {1 - on_device:.0%} torch")]
    for name, cache in (("Weights", layers.weights), ("Scratch", layers.scratch)):
        rows += [
            (name, f"{size(cache.bytes)}, {count(cache.evictions)} evicted"),
            ("", f"{count(cache.hits)} hits, {count(cache.misses)} misses"),
        ]
    return rows


class MemoryPane(Pane):
    BORDER_TITLE = "Cache and memory"

    def draw(self, snapshot: Snapshot) -> Content:
        usage = snapshot.usage
        process = size(snapshot.process_bytes) if snapshot.process_bytes else MISSING
        rows: list[Row] = [("Process", f"{process}, CPU {snapshot.cpu_percent:.0f}%")]
        if usage is None:
            return table(rows)
        if usage.layers:
            brief = self.size.height < ROOMY_ROWS
            return table([*rows, *layer_rows(usage.layers, brief)])
        held = size(sum(usage.bytes_by_purpose.values()))
        if self.size.height < ROOMY_ROWS:
            return table([*rows, ("Device", held)])
        reused = usage.pool_reuses / max(usage.pool_requests, 1)
        rows += [
            ("Kernel cache", f"{size(usage.kernel_cache_bytes)}, {usage.programs} in use"),
            ("Buffer pool", f"{size(usage.pool_bytes)}, {reused:.0%} reused"),
            ("Device", held),
        ]
        purposes = [f"{name} {size(held)}" for name, held in usage.bytes_by_purpose.items()]
        pairs = (", ".join(purposes[start : start + 2]) for start in range(0, len(purposes), 2))
        return lines([table(rows), *(Content(f" {pair}") for pair in pairs)])


class ValidationPane(Pane):
    BORDER_TITLE = "OpenCL against CPU"

    def draw(self, snapshot: Snapshot) -> Content:
        validation = snapshot.validation
        state, error = stated(validation.state), figure(validation.worst_error, ".1e")
        checked_at = validation.checked_at
        age = f"{duration(time.time() - checked_at)} ago" if checked_at else ""
        if self.size.height < ROOMY_ROWS:
            return lines([Content.assemble(state, f" {age}"), table([("Worst error", error)])])
        rows: list[Row] = [
            ("State", state),
            ("Checked", age or MISSING),
            ("Checks", str(validation.checks)),
            ("Worst error", error),
            ("in", validation.worst_quantity or MISSING),
        ]
        return table(rows)


class PhasePane(Pane):
    def draw(self, snapshot: Snapshot) -> Content:
        total = sum(snapshot.phase_seconds.values()) or 1.0
        return table(
            (
                phase.capitalize(),
                Content.assemble(
                    f"{seconds:8.1f} s {seconds / total:4.0%} ",
                    bar(seconds / total, self.size.width - 38),
                ),
            )
            for phase, seconds in snapshot.phase_seconds.items()
        )


class WarningPane(Pane):
    """Warnings last. A diagnosis stays while it holds."""

    def draw(self, snapshot: Snapshot) -> Content:
        texts = [notice.text for notice in snapshot.notices if notice.is_warning]
        texts += [snapshot.diagnosis] if snapshot.diagnosis else []
        self.display = bool(texts)
        return lines(Content(f"! {text}") for text in reversed(texts))


class NewsLine(Pane):
    """The latest event, or the echo of a key that the session has yet to answer."""

    def __init__(self) -> None:
        super().__init__()
        self._echo, self._echo_of = "", ("", 0)

    @staticmethod
    def _moment(snapshot: Snapshot) -> tuple[str, int]:
        return snapshot.state, snapshot.notices[-1].number if snapshot.notices else 0

    def echo(self, text: str, snapshot: Snapshot) -> None:
        self._echo, self._echo_of = text, self._moment(snapshot)
        self.show(snapshot)

    def draw(self, snapshot: Snapshot) -> Content:
        if self._moment(snapshot) != self._echo_of:
            self._echo = ""
        news = [notice.text for notice in snapshot.notices if not notice.is_warning]
        if snapshot.is_over and snapshot.state != "dead":
            news.append(f"Saved in {snapshot.run_dir}")
        return Content.styled(self._echo, "bold") if self._echo else Content("".join(news[-1:]))
