"""Training without the app: progress as plain lines, and signals."""

import os
import signal
import sys
import time
from concurrent.futures import Future, wait
from threading import Event
from types import FrameType
from typing import Self

from walker_tui.engine.control import Control, Summary
from walker_tui.report import progress_line, result_rows
from walker_tui.runs.snapshot import Snapshot

LINE_SECONDS = 2.0
STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def has_terminal() -> bool:
    return os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb"


class Interrupts:
    """While it is open, a signal asks the session to save and stop."""

    def __init__(self, control: Control) -> None:
        self._control = control
        self.number: int | None = None
        self.event = Event()

    def _handle(self, number: int, _: FrameType | None) -> None:
        if self.number is None:
            self.number = number
            self._control.send("stop")
            self.event.set()

    def __enter__(self) -> Self:
        # One that is ignored, as under nohup, stays so.
        heeded = (each for each in STOP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN)
        self._previous = {each: signal.signal(each, self._handle) for each in heeded}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)


def print_progress(control: Control) -> Future[Summary]:
    """Trains to the end."""
    outcome = control.start()
    printed_at = 0.0
    try:
        for notices in control.follow(outcome):
            for notice in notices:
                if notice.is_warning:
                    print(f"warning: {notice.text}", file=sys.stderr, flush=True)
                else:
                    print(notice.text, flush=True)
            snapshot = control.snapshot
            if (
                snapshot.steps
                and not snapshot.is_over
                and time.monotonic() > printed_at + LINE_SECONDS
            ):
                printed_at = time.monotonic()
                print(progress_line(snapshot), flush=True)
    finally:
        control.send("stop")  # if printing failed, the run is still saved
        wait([outcome])
    return outcome


def print_result(snapshot: Snapshot) -> None:
    for label, text in result_rows(snapshot):
        print(f"{label:<12} {text}", flush=True)
