"""The Textual shells around the screens."""

from collections.abc import Iterable, Iterator
from functools import partial
from threading import Event
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from walker_tui.config.request import checked, from_values
from walker_tui.engine.run.control import Control, Feed
from walker_tui.engine.run.spectator import Spectator
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import WalkerError
from walker_tui.plugins import task_for
from walker_tui.report import count
from walker_tui.runs.commands import Command
from walker_tui.screens.dialogs import Help, Prompt
from walker_tui.screens.training import TrainingScreen
from walker_tui.viewers.following import FollowingWindow

POLL_SECONDS = 0.05
HELP = Binding("question_mark", "help", "Help", tooltip="List the keys")
INTERRUPT = Binding("ctrl+c", "quit", show=False, priority=True)
WINDOW = Binding("w", "toggle_window", "Window", tooltip="Show or hide the pygame window")


class Shell(App[Any]):
    """Shows one screen. Each key with a tooltip is also in the help and the command palette."""

    TITLE = "walker-tui"
    CSS_PATH = "screens/style.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        HELP,
        Binding("q", "quit", "Quit", tooltip="Quit"),
        INTERRUPT,
    ]

    def __init__(self, screen: Screen[None], leaving: Event | None = None) -> None:
        super().__init__()
        self.animation_level = "none"
        self.HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "wide")]
        self.VERTICAL_BREAKPOINTS = [(0, "short"), (38, "tall")]
        self._main, self._leaving = screen, leaving or Event()

    def get_default_screen(self) -> Screen[None]:
        return self._main

    def on_mount(self) -> None:
        self.set_interval(POLL_SECONDS, self._leave_when_due)

    def _leave_when_due(self) -> None:
        if self._leaving.is_set():
            self.exit()

    def _available_actions(self) -> Iterator[tuple[str, Binding]]:
        """What can be done now, with the keys for it."""
        by_action: dict[str, list[Binding]] = {}
        for active in self._main.active_bindings.values():
            if active.enabled and active.binding.tooltip and active.node in (self, self._main):
                by_action.setdefault(active.binding.action, []).append(active.binding)
        for bindings in by_action.values():
            yield " ".join(map(self.get_key_display, bindings)), bindings[0]

    def action_help(self) -> None:
        self.push_screen(
            Help([(keys, binding.tooltip) for keys, binding in self._available_actions()])
        )

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for keys, binding in self._available_actions():
            if binding.action != "command_palette":
                yield SystemCommand(binding.tooltip, keys, partial(self.simulate_key, binding.key))
        yield SystemCommand("Change the theme", "Dark, light and others", self.action_change_theme)


class RunShell(Shell):
    def __init__(self, feed: Feed, leaving: Event | None = None, window: bool = False) -> None:
        self._training = TrainingScreen(feed)
        super().__init__(self._training, leaving)
        self._feed = feed
        self._window = FollowingWindow(
            Spectator(feed).newest_policy, partial(self.call_later, self._training.echo)
        )
        self._opens_window = window

    def on_mount(self) -> None:
        if self._opens_window:
            self._window.open()

    def on_unmount(self) -> None:
        self._window.close()

    def action_toggle_window(self) -> None:
        if self._window.is_open:
            self._training.echo("Window closed")
            self._window.close()
        else:
            self._training.echo("Opening the window…")
            self._window.open()


class WatchApp(RunShell, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        WINDOW,
        Binding("x", "stop", "Stop", tooltip="Save the run and stop it"),
        HELP,
        Binding("q", "quit", "Leave", tooltip="Leave; the run goes on"),
        INTERRUPT,
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "stop" or not self._feed.snapshot.is_over

    def action_stop(self) -> None:
        self._training.send(Command("stop"), "Stopping")


class TrainingApp(RunShell, inherit_bindings=False):
    """Starts the session's thread, and outlives it to show the result."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "train_further", "Train further", tooltip="Train further, after the end"),
        Binding("m", "modify", "Modify", tooltip="Change the env, and train on in it as a new run"),
        WINDOW,
        HELP,
        Binding("q", "quit", "Quit", tooltip="Save and quit"),
        INTERRUPT,
    ]

    def __init__(
        self, control: Control, leaving: Event | None = None, window: bool = False
    ) -> None:
        super().__init__(control, leaving, window)
        self._control = control
        self._next_env: EnvRecipe | None = None  # it waits for the present run to be saved

    def on_ready(self) -> None:
        # Only after the first frame, which the engine's imports would hold up.
        self._control.start()

    def _leave_when_due(self) -> None:
        if not self._control.has_ended:
            return
        has_result = self._control.snapshot.is_over
        if self._leaving.is_set() or not has_result:
            self.exit()
        elif self._next_env:
            recipe, self._next_env = self._next_env, None
            try:
                self._control.go_on_in(recipe)
            except WalkerError as error:
                self._training.echo(str(error))

    async def action_quit(self) -> None:
        self._training.send(Command("stop"), "Saving and quitting")
        self._leaving.set()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "modify":
            return task_for(self._control.snapshot.env).has_editor
        return action != "train_further" or self._control.snapshot.is_over

    def action_modify(self) -> None:
        def go_on(recipe: EnvRecipe | None) -> None:
            if recipe:
                self._training.send(Command("stop"), "Saving this run, and starting the next")
                self._next_env = recipe

        if self._control.snapshot.platform is None:  # there are no weights yet
            self._training.echo("The env can be changed once training has begun")
        else:
            recipe = self._control.request.recipe()
            self.push_screen(task_for(recipe.id).editor(recipe), go_on)

    def action_train_further(self) -> None:
        def steps_in(text: str) -> int:
            return checked(from_values({"steps": text}, "Refused")).steps or 0

        def go_on(text: str | None) -> None:
            try:
                if text is not None:
                    self._control.train_further(steps_in(text))
            except WalkerError as error:
                self._training.echo(str(error))

        snapshot = self._control.snapshot
        unspent = (snapshot.step_budget or 0) - snapshot.steps
        suggestion = count(unspent if unspent > 0 else snapshot.steps / 2)
        self.push_screen(Prompt("How many more steps?", suggestion, steps_in), go_on)
