"""The Textual shell. It starts the session's thread, and outlives it to show the result."""

from concurrent.futures import Future, wait
from threading import Event
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType

from walker_tui.engine.control import Control, Summary
from walker_tui.screens.training import TrainingScreen

POLL_SECONDS = 0.1


class TrainingApp(App[None]):
    TITLE = "walker-tui"
    CSS_PATH = "screens/style.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "quit", "Save and quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, control: Control, leaving: Event | None = None) -> None:
        super().__init__()
        self._control, self._leaving = control, leaving or Event()
        self.outcome: Future[Summary] | None = None

    def get_default_screen(self) -> TrainingScreen:
        return TrainingScreen(self._control)

    def on_ready(self) -> None:
        # Only after the first frame, which the engine's imports would hold up.
        self.outcome = self._control.start()
        self.set_interval(POLL_SECONDS, self._leave_when_due)

    def _leave_when_due(self) -> None:
        if self.outcome and self.outcome.done():
            has_result = self._control.snapshot.is_over
            if self._leaving.is_set() or not has_result:
                self.exit()

    async def action_quit(self) -> None:
        self._control.send("stop")
        self._leaving.set()


def train_in_app(control: Control, leaving: Event) -> Future[Summary]:
    app = TrainingApp(control, leaving)
    try:
        app.run()
    finally:
        control.send("stop")  # whatever became of the terminal, the run is saved
    outcome = app.outcome or control.start()
    wait([outcome])
    return outcome
