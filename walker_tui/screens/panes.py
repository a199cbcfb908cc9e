"""Panes of labelled figures. Each draws itself from a snapshot."""

from collections.abc import Iterable
from typing import ClassVar

from textual.content import Content
from textual.widget import Widget

from walker_tui.plugins.base import Explanation
from walker_tui.report import MISSING, explanations, panes
from walker_tui.report.formats import readable
from walker_tui.report.panes import Entry, Tone
from walker_tui.runs.snapshot import Snapshot

Row = tuple[str, str | Content]
MUTED = "$foreground 65%"
TONE_STYLES: dict[Tone, str] = {
    "": "",
    "strong": "bold",
    "quiet": MUTED,
    "good": "bold $text-success",
    "bad": "bold $text-error",
    "warning": "$text-warning",
    "busy": "$text-accent",
}
FEWEST_PROGRESS_ROWS = 6
ROOMY_ROWS = 4  # with fewer, a pane shows only its gist


class Pane(Widget):
    """Repaints only when its text changes. Text is never read as markup."""

    EXPLANATIONS: ClassVar[dict[str, Explanation]] = {}  # by title

    def __init__(self) -> None:
        super().__init__()
        self._content = Content()

    def render(self) -> Content:
        return self._content

    def explanations(self) -> dict[str, Explanation]:
        return self.EXPLANATIONS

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


def toned(entry: Entry) -> Content:
    return Content.assemble((readable(entry.text), TONE_STYLES[entry.tone]))


def listed(entries: Iterable[Entry]) -> Content:
    return table((entry.label, toned(entry)) for entry in entries)


def stated(state: str) -> Content:
    return toned(panes.state_entry(state)).stylize("bold")


class StatusBar(Pane):
    def draw(self, snapshot: Snapshot) -> Content:
        parts = [
            Content.styled("walker-tui", "bold"),
            Content(readable(snapshot.env)),
            Content(f"seed {snapshot.seed}"),
            stated(snapshot.state),
            Content(readable(snapshot.activity)),
        ]
        # What it is doing matters more than the names before it.
        while len(parts) > 2 and Content("  ").join(parts).cell_length > self.size.width > 0:
            del parts[0]
        return Content("  ").join(parts)


class ProgressPane(Pane, can_focus=True):
    EXPLANATIONS: ClassVar = {"Progress": explanations.PROGRESS}

    def draw(self, snapshot: Snapshot) -> Content:
        if self.border_title != (title := panes.progress_title(snapshot)):
            self.border_title = title
        budget = panes.budget_entry(snapshot)
        used = bar(budget.share or 0, self.size.width - 5) + f" {budget.text:>4}"
        entries = [
            *panes.progress_entries(snapshot),
            Entry("", ""),
            *panes.setting_entries(snapshot),
        ]
        shown = max(FEWEST_PROGRESS_ROWS, self.size.height - 1)
        return lines([used, listed(entries[:shown])])


class DevicePane(Pane, can_focus=True):
    BORDER_TITLE = panes.DEVICE_TITLE
    EXPLANATIONS: ClassVar = {panes.DEVICE_TITLE: explanations.DEVICE}

    def draw(self, snapshot: Snapshot) -> Content:
        device, *details = panes.device_entries(snapshot)
        if (platform := snapshot.platform) and self.size.height < ROOMY_ROWS:
            return lines(
                [toned(device), Content(f"{platform.backend}, env {platform.env_backend}")]
            )
        return lines([toned(device), listed(details)])


class MemoryPane(Pane, can_focus=True):
    BORDER_TITLE = panes.MEMORY_TITLE
    EXPLANATIONS: ClassVar = {panes.MEMORY_TITLE: explanations.MEMORY_PANE}

    def draw(self, snapshot: Snapshot) -> Content:
        if self.size.height < ROOMY_ROWS:
            return listed(panes.memory_entries(snapshot, brief=True))
        purposes = [f"{entry.label} {entry.text}" for entry in panes.purpose_entries(snapshot)]
        pairs = (", ".join(purposes[start : start + 2]) for start in range(0, len(purposes), 2))
        return lines([listed(panes.memory_entries(snapshot)), *(Content(f" {p}") for p in pairs)])


class ValidationPane(Pane, can_focus=True):
    BORDER_TITLE = panes.VALIDATION_TITLE
    EXPLANATIONS: ClassVar = {panes.VALIDATION_TITLE: explanations.VALIDATION}

    def draw(self, snapshot: Snapshot) -> Content:
        entries = panes.validation_entries(snapshot)
        if self.size.height >= ROOMY_ROWS:
            return listed(entries)
        state, checked, _, error, _ = entries
        age = "" if checked.text == MISSING else checked.text
        return lines([toned(state) + f" {age}", listed([error])])


class PhasePane(Pane):
    EXPLANATIONS: ClassVar = {"Time": explanations.PHASES}

    def draw(self, snapshot: Snapshot) -> Content:
        return table(
            (entry.label, toned(entry) + " " + bar(entry.share or 0, self.size.width - 33))
            for entry in panes.phase_entries(snapshot)
        )


class EventPane(Pane):
    EXPLANATIONS: ClassVar = {"Log": explanations.LOG}

    def draw(self, snapshot: Snapshot) -> Content:
        return listed(panes.event_entries(snapshot))


class WarningPane(Pane):
    def draw(self, snapshot: Snapshot) -> Content:
        texts = panes.warnings(snapshot)
        self.display = bool(texts)
        return lines(Content(f"! {readable(text)}") for text in texts)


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
        return toned(
            Entry("", self._echo, "strong") if self._echo else Entry("", "".join(news[-1:]))
        )
