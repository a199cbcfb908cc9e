"""The runs under ./runs, and what to do with one."""

from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import DataTable, Footer, Static

from walker_tui.config.preset_files import preset_descriptions
from walker_tui.report import RUN_COLUMNS, run_row
from walker_tui.report.formats import readable
from walker_tui.runs.directory import all_runs
from walker_tui.screens.dialogs import Menu

REFRESH_SECONDS = 2.0


class Choice(NamedTuple):
    job: Literal["replay", "resume", "watch", "new"]
    subject: str  # a run, or a preset


class RunListScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r,enter", "choose('replay')", "Replay", tooltip="Replay this run's best policy"),
        Binding("c", "choose('resume')", "Continue", tooltip="Resume training this run"),
        Binding("w", "choose('watch')", "Watch", tooltip="Watch this run, or look at its charts"),
        Binding("n", "new", "New run", tooltip="Start a run from a preset"),
    ]

    def __init__(self, message: str = "") -> None:
        super().__init__()
        self._message = readable(message)
        self._runs: list[Path] = []
        self._table: DataTable[Text] = DataTable(cursor_type="row", zebra_stripes=True)

    def compose(self) -> ComposeResult:
        yield Static("[b]walker-tui[/]  runs", id="status")
        yield self._table
        yield Static("No runs here yet.\nPress [b]n[/] to start one.", id="empty")
        yield Static(self._message, id="message", markup=False)
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self._table.add_columns(*RUN_COLUMNS)
        self._list_runs()
        self.set_interval(REFRESH_SECONDS, self._list_runs)

    def _list_runs(self) -> None:
        # Rows keep their places, so that the one under the cursor is the one that was chosen.
        found, table = all_runs(), self._table
        kept = [run for run in self._runs if run in found]
        self._runs = kept + [run for run in found if run not in kept]
        cursor, scroll = table.cursor_row, table.scroll_y
        table.clear().add_rows(map(Text, run_row(run)) for run in self._runs)
        table.move_cursor(row=cursor, scroll=False)
        table.scroll_y = table.scroll_target_y = scroll
        table.display, self.query_one("#empty").display = bool(found), not found
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "choose" or bool(self._runs)

    def on_data_table_row_selected(self) -> None:
        self.action_choose("replay")

    def action_choose(self, job: Literal["replay", "resume", "watch"]) -> None:
        self.app.exit(Choice(job, str(self._runs[self._table.cursor_row])))

    def action_new(self) -> None:
        def start(preset: str | None) -> None:
            if preset:
                self.app.exit(Choice("new", preset))

        self.app.push_screen(Menu("Start from a preset", preset_descriptions()), start)
