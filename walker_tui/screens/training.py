"""The training screen."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Footer

from walker_tui.engine.control import Control
from walker_tui.screens.panes import (
    DevicePane,
    MemoryPane,
    MessagePane,
    Pane,
    ProgressPane,
    RewardPane,
    StatusBar,
    ValidationPane,
)

REFRESH_SECONDS = 0.2


class TrainingScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p,space", "pause", "Pause or resume"),
        Binding("s", "save", "Save"),
    ]

    def __init__(self, control: Control) -> None:
        super().__init__()
        self._control = control
        self._wants_pause = False

    def compose(self) -> ComposeResult:
        yield StatusBar()
        yield Horizontal(RewardPane(), ProgressPane(), id="learning")
        yield Horizontal(DevicePane(), MemoryPane(), ValidationPane(), id="system")
        yield MessagePane()
        yield Footer()

    def on_mount(self) -> None:
        self._show()
        self.set_interval(REFRESH_SECONDS, self._show)

    def _show(self) -> None:
        snapshot = self._control.snapshot
        self.query_one(RewardPane).show(snapshot)
        for pane in self.query(Pane):
            pane.show(snapshot)

    def action_pause(self) -> None:
        self._wants_pause = not self._wants_pause
        self._control.send("pause" if self._wants_pause else "resume")

    def action_save(self) -> None:
        if self._control.snapshot.is_over:
            self.notify("The run is already saved.")
        self._control.send("save")
