"""Running in a terminal or without one: signals, apps, and progress as plain lines."""

import io
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn, Self

import psutil

from walker_tui.children import STOP_SIGNALS
from walker_tui.cli import discard_output
from walker_tui.engine.run.control import Control
from walker_tui.errors import WalkerError
from walker_tui.report import progress_line, result_rows
from walker_tui.runs.snapshot import Snapshot

if TYPE_CHECKING:
    from textual.app import App
    from textual.screen import Screen

LINE_SECONDS = 2.0
BUDGET_ENDED_FIRST = 3  # an exit status
HANG_UP = getattr(signal, "SIGHUP", signal.SIGTERM)  # Windows has none


def has_terminal() -> bool:
    return all(map(os.isatty, (0, 1, 2))) and os.environ.get("TERM") != "dumb"


@contextmanager
def needing_extra(feature: str, extra: str) -> Iterator[None]:
    """For the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f"in walker-tui's folder, run pip install '.[{extra}]'"
        raise WalkerError(f"{feature} needs {error.name}: {advice}") from error


class Interrupts:
    """While it is open, a signal asks for an orderly end."""

    def __init__(self, on_signal: Callable[[], None] | None = None) -> None:
        self._on_signal = on_signal
        self.status = 0
        self.event = Event()

    def _handle(self, number: int, _: FrameType | None) -> None:
        if not self.status:
            self.status = 128 + number
            self.event.set()
            if self._on_signal:
                self._on_signal()

    def __enter__(self) -> Self:
        # One that is ignored, as under nohup, stays so.
        heeded = (each for each in STOP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN)
        self._previous = {each: signal.signal(each, self._handle) for each in heeded}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)


class _Terminal(io.FileIO):
    """Where Textual draws. One failed write would kill its writer thread, and hang the app."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            discard_output()
            signal.raise_signal(HANG_UP)
            return len(data)


def run_app(app: "App[Any]") -> Any:
    original = sys.__stderr__
    terminal = io.BufferedWriter(_Terminal(2, "w", closefd=False))
    sys.__stderr__ = io.TextIOWrapper(terminal, "utf-8", "replace")  # type: ignore[misc]
    try:
        result = app.run()
    finally:
        # If the terminal goes while the app is closing, Textual leaves this thread spinning.
        if app._driver:
            app._driver.disable_input()
        sys.__stderr__ = original  # type: ignore[misc]
    if not os.isatty(2):
        discard_output()
    elif app.return_code:
        raise WalkerError("the screen has failed; its error is above")
    return result


def show_screen(screen: "Screen[None]") -> tuple[int, Any]:
    """The exit status, and what the screen gave back."""
    from walker_tui.app import Shell

    with Interrupts() as interrupts:
        result = run_app(Shell(screen, interrupts.event))
    return interrupts.status, result


def print_progress(control: Control) -> None:
    """Trains to the end."""
    printed_at = 0.0
    for notices in control.follow():
        for notice in notices:
            if notice.is_warning:
                print(f"warning: {notice.text}", file=sys.stderr, flush=True)
            else:
                print(notice.text, flush=True)
        snapshot, now = control.snapshot, time.perf_counter()
        if snapshot.metrics and not snapshot.is_over and now > printed_at + LINE_SECONDS:
            printed_at = now
            print(progress_line(snapshot), flush=True)


def leave_at_once(status: int) -> NoReturn:
    """Exits without waiting for the session's thread, which a compiler may hold for seconds."""
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(status)


def print_result(snapshot: Snapshot) -> None:
    for label, text in result_rows(snapshot):
        print(f"{label:<12} {text}", flush=True)
