"""The training screen, for a run in this process or in another."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widget import Widget

from walker_tui.config.request import checked, from_values
from walker_tui.engine.run.control import Feed
from walker_tui.engine.run.spectator import Spectator
from walker_tui.errors import WalkerError
from walker_tui.plugins.algorithm import Tunable
from walker_tui.report.panes import all_tunables
from walker_tui.runs.commands import Command, CommandName
from walker_tui.screens.dialogs import Explain, Prompt
from walker_tui.screens.env_pane import LiveEnvPane
from walker_tui.screens.key_bar import KeyBar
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
from walker_tui.screens.shoving import SHOVE_BINDINGS
from walker_tui.screens.tabs import Charts

PANE_SECONDS = 0.33
CHART_SECONDS = 1.0
ANSWER_SECONDS = (0.05, 0.1, 0.15)  # the session obeys a command once its queued updates are done
LEARNING_RATE = Tunable("lr", "l", "Learning rate")
TUNABLES = {LEARNING_RATE.key: LEARNING_RATE, **all_tunables()}
TUNE, CHART = Binding.Group("Tune"), Binding.Group("Chart")
MINOR_KEYS = ("Check", "Window", "Hide", "Tune", "Pane", "Eval", "Save", "Shove", "Full")


def _tune_binding(tunable: Tunable) -> Binding:
    tooltip = f"Change the {tunable.label[0].lower()}{tunable.label[1:]}"
    action = f"tune({tunable.key!r})"
    return Binding(tunable.hotkey, action, tunable.label, tooltip=tooltip, group=TUNE)


class Backdrop(Horizontal):
    """Textual renders whatever lies under the env pane for each frame, unless it is BLANK."""

    BLANK = True


class Column(Vertical):
    BLANK = True


class TrainingScreen(Screen[None]):
    BLANK = True
    AUTO_FOCUS = "Charts"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p,space", "pause", "Pause", tooltip="Pause or resume training"),
        Binding("s", "ask('save', 'Saving')", "Save", tooltip="Save a checkpoint"),
        Binding(
            "e",
            "ask('evaluate', 'Evaluating')",
            "Eval",
            tooltip="Evaluate now, in the stock env",
        ),
        Binding(
            "v",
            "ask('validate', 'Validating the next update')",
            "Check",
            tooltip="Validate now, against torch",
        ),
        *map(_tune_binding, TUNABLES.values()),
        Binding(
            "left", "turn(False)", "Chart", tooltip="Previous chart", priority=True, group=CHART
        ),
        Binding("right", "turn(True)", "Chart", tooltip="Next chart", priority=True, group=CHART),
        Binding("up", "scroll_log(-1)", show=False),
        Binding("down", "scroll_log(1)", show=False),
        *SHOVE_BINDINGS,
        Binding("tab", "choose_pane(1)", "Pane", tooltip="Choose the next pane", priority=True),
        Binding("shift+tab", "choose_pane(-1)", show=False, priority=True),
        Binding("i", "explain", "Explain", tooltip="Explain the chosen pane or chart"),
        Binding("f", "fill(None)", "Full", tooltip="Fill the screen with that pane, or go back"),
        Binding("escape", "fill(False)", show=False),
        Binding("h", "hide_env", "Hide", tooltip="Hide or show the env, to train faster"),
    ]

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self._feed = feed
        self._pause_asked: bool | None = None
        self._is_filled = self._env_is_hidden = False
        self._usable_keys = self._keys_that_work()
        self._status, self._news, self._charts = StatusBar(), NewsLine(), Charts()
        self._system: list[Pane] = [DevicePane(), MemoryPane(), ValidationPane()]
        self._progress, self._warnings = ProgressPane(), WarningPane()
        self._env = LiveEnvPane(Spectator(feed).newest_policy)

    def compose(self) -> ComposeResult:
        yield self._status
        with Backdrop():
            yield Column(self._env, self._charts, id="pictures")
            yield Column(self._progress, *self._system, id="figures")
        yield self._warnings
        yield self._news
        yield KeyBar(MINOR_KEYS)

    def on_mount(self) -> None:
        self.set_interval(PANE_SECONDS, self._show_panes)
        self.set_interval(CHART_SECONDS, self._show_slow_panes)
        self._show_all()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_all)

    def on_tabbed_content_tab_activated(self) -> None:
        self._show_charts()
        self.call_after_refresh(self._show_charts)  # again, now that its panes have a size

    def _show_panes(self) -> None:
        snapshot = self._feed.snapshot
        for pane in (self._status, self._progress, self._warnings, self._news):
            pane.show(snapshot)
        if snapshot.is_over or self._pause_asked == (snapshot.state == "paused"):
            self._pause_asked = None
        if (usable := self._keys_that_work()) != self._usable_keys:
            self._usable_keys = usable
            self.refresh_bindings()

    def _show_charts(self) -> None:
        self._charts.show(self._feed.snapshot)

    def _show_slow_panes(self) -> None:
        """Drawing takes time from training, and their figures change little."""
        self._show_charts()
        for pane in self._system:
            pane.show(self._feed.snapshot)

    def _show_all(self) -> None:
        self._show_panes()
        self._show_slow_panes()

    def _keys_that_work(self) -> list[bool]:
        tuning = (self.check_action("tune", (key,)) for key in TUNABLES)
        return [self.check_action("pause", ()), *tuning]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        snapshot = self._feed.snapshot
        if action == "shove":
            return self._env.can_shove and self._env.display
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

    def action_turn(self, forwards: bool) -> None:
        self._charts.turn(forwards)
        self._arrange(self._charts)

    def action_scroll_log(self, rows: int) -> None:
        self._charts.scroll_log(rows)

    def action_shove(self, direction: int) -> None:
        self._env.shove(direction)

    def action_explain(self) -> None:
        chosen = self.focused
        if isinstance(chosen, Pane | Charts | LiveEnvPane) and (found := chosen.explanations()):
            self.app.push_screen(Explain(found))
        else:
            self.echo("This one has no explanation")

    @property
    def _panes(self) -> list[Widget]:
        env = [] if self._env_is_hidden else [self._env]
        return [self._charts, *env, self._progress, *self._system]

    @property
    def _chosen(self) -> Widget:
        return self.focused if self.focused in self._panes else self._charts

    def _arrange(self, chosen: Widget) -> None:
        shown = [chosen] if self._is_filled else self._panes
        for column in self.query(Column):
            for pane in column.children:
                pane.display = pane in shown
            column.display = any(pane.display for pane in column.children)
        self.set_class(self._is_filled, "filled")
        self.set_focus(chosen)
        self.call_after_refresh(self._show_all)

    def action_choose_pane(self, step: int) -> None:
        panes = self._panes
        self._arrange(panes[(panes.index(self._chosen) + step) % len(panes)])

    def action_fill(self, is_wanted: bool | None) -> None:
        self._is_filled = not self._is_filled if is_wanted is None else is_wanted
        self._arrange(self._chosen)

    def action_hide_env(self) -> None:
        self._env_is_hidden = not self._env_is_hidden
        self._arrange(self._chosen)
        self.refresh_bindings()
