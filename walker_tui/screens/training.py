"""The training screen, for a run in this process or in another."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Footer

from walker_tui.config.request import checked, from_values
from walker_tui.engine.run.control import Feed
from walker_tui.engine.run.spectator import Spectator
from walker_tui.errors import WalkerError
from walker_tui.plugins.algorithm import Tunable
from walker_tui.report.panes import all_tunables
from walker_tui.runs.commands import Command, CommandName
from walker_tui.screens.dialogs import Prompt
from walker_tui.screens.env_pane import LiveEnvPane
from walker_tui.screens.panes import (
    DevicePane,
    MemoryPane,
    NewsLine,
    Pane,
    ProgressPane,
    StatusBar,
    ValidationPane,
    WarningPane,
)
from walker_tui.screens.tabs import Charts

PANE_SECONDS = 0.33
CHART_SECONDS = 1.0
ANSWER_SECONDS = (0.05, 0.1, 0.15)  # the session obeys a command once its queued updates are done
LEARNING_RATE = Tunable("lr", "l", "Learning rate")
TUNABLES = {LEARNING_RATE.key: LEARNING_RATE, **all_tunables()}
TUNE = Binding.Group("Tune", compact=True)


def _tune_binding(tunable: Tunable) -> Binding:
    tooltip = f"Change the {tunable.label[0].lower()}{tunable.label[1:]}"
    action = f"tune({tunable.key!r})"
    return Binding(tunable.hotkey, action, tunable.label, tooltip=tooltip, group=TUNE)


class Backdrop(Horizontal):
    """Textual renders whatever lies under the env pane for each frame, unless it is BLANK."""

    BLANK = True


class TrainingScreen(Screen[None]):
    BLANK = True
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p,space", "pause", "Pause", tooltip="Pause or resume training"),
        Binding("s", "ask('save', 'Saving')", "Save", tooltip="Save a checkpoint"),
        Binding(
            "e",
            "ask('evaluate', 'Evaluating')",
            "Eval",
            tooltip="Evaluate now, over 100 stock episodes",
        ),
        Binding(
            "v",
            "ask('validate', 'Validating the next update')",
            "Check",
            tooltip="Validate now, against torch",
        ),
        *map(_tune_binding, TUNABLES.values()),
        Binding("h", "hide_env", "Hide", tooltip="Hide or show the env, to train faster"),
        Binding("right", "turn(True)", show=False, tooltip="Next chart", priority=True),
        Binding("left", "turn(False)", show=False, tooltip="Previous chart", priority=True),
    ]

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self._feed = feed
        self._pause_asked: bool | None = None
        self._usable_keys = self._keys_that_work()
        self._status, self._news, self._charts = StatusBar(), NewsLine(), Charts()
        self._system: list[Pane] = [DevicePane(), MemoryPane(), ValidationPane()]
        self._progress, self._warnings = ProgressPane(), WarningPane()

    def compose(self) -> ComposeResult:
        yield self._status
        yield Backdrop(LiveEnvPane(Spectator(self._feed).newest_policy), self._progress, id="top")
        yield self._charts
        yield Horizontal(*self._system, id="system")
        yield self._warnings
        yield self._news
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.set_interval(PANE_SECONDS, self._show_panes)
        self.set_interval(CHART_SECONDS, self._show_charts)
        self._show_panes()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_panes)
        self.call_after_refresh(self._show_charts)

    def on_tabbed_content_tab_activated(self) -> None:
        self._show_charts()
        self.call_after_refresh(self._show_charts)  # again, now that its panes have a size

    def _show_panes(self) -> None:
        snapshot = self._feed.snapshot
        for pane in (self._status, self._progress, *self._system, self._warnings, self._news):
            pane.show(snapshot)
        if snapshot.is_over or self._pause_asked == (snapshot.state == "paused"):
            self._pause_asked = None
        if (usable := self._keys_that_work()) != self._usable_keys:
            self._usable_keys = usable
            self.refresh_bindings()

    def _show_charts(self) -> None:
        self._charts.show(self._feed.snapshot)

    def _keys_that_work(self) -> list[bool]:
        tuning = (self.check_action("tune", (key,)) for key in TUNABLES)
        return [self.check_action("pause", ()), *tuning]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        snapshot = self._feed.snapshot
        if action == "tune" and snapshot.tunables and parameters[0] not in snapshot.tunables:
            return False
        return action not in ("pause", "ask", "tune") or not snapshot.is_over

    def echo(self, text: str) -> None:
        self._news.echo(text, self._feed.snapshot)
        for seconds in ANSWER_SECONDS:
            self.set_timer(seconds, self._show_panes)

    def send(self, command: Command, doing: str) -> None:
        self.echo(f"{doing}…")
        try:
            self._feed.send(command)
        except WalkerError as error:
            self.echo(str(error))

    def action_ask(self, name: CommandName, doing: str) -> None:
        self.send(Command(name), doing)

    def action_pause(self) -> None:
        # A second press undoes the first, even if the session has not answered yet.
        asked = self._pause_asked
        is_paused = self._feed.snapshot.state == "paused" if asked is None else asked
        self._pause_asked = not is_paused
        if is_paused:
            self.send(Command("resume"), "Resuming")
        else:
            self.send(Command("pause"), "Pausing")

    def action_tune(self, key: str) -> None:
        present = self._feed.snapshot.tunables.get(key)
        label = TUNABLES[key].label
        prompt = Prompt(
            f"{label}, before annealing" if key == LEARNING_RATE.key else label,
            "" if present is None else f"{present:g}",
            lambda value: checked(from_values({key: value}, "Refused")),
        )
        self.app.push_screen(prompt, partial(self._tune, key))

    def _tune(self, key: str, value: str | None) -> None:
        if value is not None:
            self.send(Command("set", key, value), f"Changing {key}")

    def action_hide_env(self) -> None:
        pane = self.query_one(LiveEnvPane)
        pane.display = not pane.display
        self.call_after_refresh(self._show_panes)

    def action_turn(self, forwards: bool) -> None:
        self._charts.turn(forwards)
