"""The runs under ./runs, and what to do with them."""

from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen
from textual.widgets import DataTable, Input, Static

from walker_tui.config.preset_files import preset_descriptions
from walker_tui.errors import InputError
from walker_tui.plugins import task_for
from walker_tui.report import counted
from walker_tui.report.formats import readable
from walker_tui.report.listing import RUN_COLUMNS, Listing, listing_of
from walker_tui.runs.directory import all_runs
from walker_tui.screens.dialogs import Confirm, Menu, Prompt
from walker_tui.screens.key_bar import KeyBar

REFRESH_SECONDS = 2.0
ANY_ENV = "any env"  # in the menu of presets
SORT = Binding.Group("Sort")
MINOR_KEYS = ("Watch", "Race", "Continue", "Sort", "Play", "Delete", "Replay")

Job = Literal["replay", "play", "race", "resume", "watch", "new", "new_env"]


class Choice(NamedTuple):
    job: Job
    subject: str  # a run, a preset or an env


class RunListScreen(Screen[None]):
    AUTO_FOCUS = "DataTable"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r,enter", "choose('replay')", "Replay", tooltip="Replay this run's best policy"),
        Binding("p", "choose('play')", "Play", tooltip="Play a game against it"),
        Binding("h", "choose('race')", "Race", tooltip="Race the policies of its history"),
        Binding("c", "choose('resume')", "Continue", tooltip="Resume training this run"),
        Binding("w", "choose('watch')", "Watch", tooltip="Watch this run, or look at its charts"),
        Binding("n", "new", "New", tooltip="Start a run from a preset, or on any env"),
        Binding("slash", "filter", "Filter", tooltip="Show only the runs that have some words"),
        Binding("s", "sort", "Sort", tooltip="Sort by the next column", group=SORT),
        Binding("S", "reverse", "Reverse", tooltip="Reverse the order", group=SORT),
        Binding("space", "mark", "Mark", tooltip="Mark this run, or take its mark off"),
        Binding("v", "compare", "Compare", tooltip="Compare the marked runs, or chart this one"),
        Binding("d,delete,ctrl+d", "delete", "Delete", tooltip="Delete it, or the marked runs"),
        Binding("escape", "clear", show=False, tooltip="Clear the filter, or else the marks"),
    ]

    def __init__(self, message: str = "") -> None:
        super().__init__()
        self._message = Static(readable(message), id="message", markup=False)
        self._all: list[Listing] = []
        self._shown: list[Listing] = []
        self._marked: set[Path] = set()
        self._sorted_by: int | None = None  # at first, the newest is on top
        self._is_reversed = False
        self._table: DataTable[Text] = DataTable(cursor_type="row", zebra_stripes=True)
        self._filter = Input(placeholder="Words in any column", compact=True, id="filter")

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        yield self._table
        yield Static("No runs here yet.\nPress [b]n[/] to start one.", id="empty")
        yield self._filter
        yield self._message
        yield KeyBar(MINOR_KEYS)

    def on_mount(self) -> None:
        self._filter.display = False
        self._read_runs()
        self.set_interval(REFRESH_SECONDS, self._read_runs)

    def _read_runs(self) -> None:
        places = {each.run: place for place, each in enumerate(self._all)}
        found = sorted(all_runs(), key=lambda run: places.get(run, len(places)))
        self._all, self._marked = [*map(listing_of, found)], self._marked.intersection(found)
        self._show()

    def _in_order(self) -> list[Listing]:
        words = self._filter.value.casefold().split()
        rows = [r for r in self._all if all(w in " ".join(r.cells).casefold() for w in words)]
        if (column := self._sorted_by) is not None:
            rows.sort(key=lambda row: row.sort_keys[column])
        return rows[::-1] if self._is_reversed else rows

    def _show(self) -> None:
        # The cursor keeps to its run, so that a key never acts on another than the one seen.
        table, chosen = self._table, self._chosen
        cursor = was_at = table.cursor_row
        scroll, self._shown = table.scroll_y, self._in_order()
        arrow = "▲" if self._is_reversed else "▼"
        titles = (f"{t}{arrow}" if n == self._sorted_by else t for n, t in enumerate(RUN_COLUMNS))
        table.clear(columns=True).add_columns(*titles)
        for place, row in enumerate(self._shown):
            mark, style = ("*", "bold") if row.run in self._marked else (" ", "")
            name, *rest = row.cells
            table.add_row(*(Text(cell, style) for cell in (f"{mark}{name}", *rest)))
            cursor = place if chosen and row.run == chosen.run else cursor
        table.scroll_y = table.scroll_target_y = scroll
        table.move_cursor(row=cursor, scroll=cursor != was_at)
        table.display, self.query_one("#empty").display = bool(self._all), not self._all

        words = counted(len(self._all), "run")
        words = f"{len(self._shown)} of {words}" if self._filter.value else words
        marks = f", {len(self._marked)} marked" if self._marked else ""
        status = Content.assemble(("walker-tui", "bold"), f"  {words}{marks}")
        self.query_one("#status", Static).update(status)
        self.refresh_bindings()

    @property
    def _chosen(self) -> Listing | None:
        return self._shown[self._table.cursor_row] if self._shown else None

    @property
    def _subjects(self) -> list[Path]:
        """The marked runs, or else the one under the cursor."""
        marked = [row.run for row in self._all if row.run in self._marked]
        return marked or ([self._chosen.run] if self._chosen else [])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        chosen = self._chosen
        if parameters == ("play",):
            return bool(chosen and task_for(chosen.env).has_opponent)
        return action not in ("choose", "mark", "compare", "delete") or chosen is not None

    def _say(self, text: str) -> None:
        self._message.update(readable(text))

    def on_data_table_row_highlighted(self) -> None:
        self.refresh_bindings()

    def on_data_table_row_selected(self) -> None:
        self.action_choose("replay")

    def on_data_table_header_selected(self, event: DataTable.HeaderSelected) -> None:
        self._is_reversed = event.column_index == self._sorted_by and not self._is_reversed
        self._sorted_by = event.column_index
        self._show()

    def on_input_changed(self) -> None:
        self._show()

    def on_input_submitted(self) -> None:
        self._filter.display = bool(self._filter.value)
        self._table.focus()

    def action_choose(self, job: Job) -> None:
        if chosen := self._chosen:
            self.app.exit(Choice(job, str(chosen.run)))

    def action_filter(self) -> None:
        self._filter.display = True
        self._filter.focus()

    def action_clear(self) -> None:
        if not self._filter.display:
            self._marked.clear()
        self._filter.value, self._filter.display = "", False
        self._table.focus()
        self._show()

    def action_sort(self) -> None:
        self._sorted_by = 0 if self._sorted_by is None else (self._sorted_by + 1) % len(RUN_COLUMNS)
        self._show()

    def action_reverse(self) -> None:
        self._is_reversed = not self._is_reversed
        self._show()

    def action_mark(self) -> None:
        if chosen := self._chosen:
            self._marked ^= {chosen.run}
            self._show()

    def action_compare(self) -> None:
        from walker_tui.screens.comparison import ComparisonScreen  # it loads Gymnasium

        try:
            self.app.push_screen(ComparisonScreen(self._subjects))
        except InputError as error:
            self._say(str(error))

    def action_delete(self) -> None:
        from walker_tui.runs.deleting import delete_run

        runs = self._subjects

        def delete(is_wanted: bool | None) -> None:
            if not is_wanted:
                return
            refusals = []
            for run in runs:
                try:
                    delete_run(run)
                except InputError as error:
                    refusals.append(str(error))
            self._say(
                "\n".join([f"Deleted {counted(len(runs) - len(refusals), 'run')}", *refusals])
            )
            self._read_runs()

        names = "\n".join(readable(str(run)) for run in runs)
        question = f"Delete {counted(len(runs), 'run')}, with every file inside? There is no undo."
        self.app.push_screen(Confirm(f"{question}\n\n{names}"), delete)

    def action_new(self) -> None:
        def start(preset: str | None) -> None:
            if preset == ANY_ENV:
                self._ask_for_env()
            elif preset:
                self.app.exit(Choice("new", preset))

        default, *others = preset_descriptions().items()
        choices = dict([default, (ANY_ENV, "Type the id of a Gymnasium env."), *others])
        self.app.push_screen(Menu("Start a new run", choices), start)

    def _ask_for_env(self) -> None:
        import gymnasium

        def start(env: str | None) -> None:
            if env:
                self.app.exit(Choice("new_env", env))

        question = "An env's id, which → completes, or module:Env-v0 for your own"
        self.app.push_screen(Prompt(question, "", str, sorted(gymnasium.registry)), start)
