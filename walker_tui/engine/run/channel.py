"""What a session and a front end share: commands go in, and frozen snapshots come out."""

import time
from collections.abc import Callable
from dataclasses import replace
from queue import SimpleQueue
from threading import RLock
from typing import Any

from walker_tui.engine.policy import Policy
from walker_tui.errors import Stopped
from walker_tui.runs.commands import Command
from walker_tui.runs.snapshot import Notice, Snapshot

NOTICES_KEPT = 100  # besides the warnings, which last


class Channel:
    def __init__(self, snapshot: Snapshot) -> None:
        self.policy: Policy | None = None
        # Called in the session's thread, once the snapshot shows the update.
        self.after_update: Callable[[], None] | None = None
        self._publishing = RLock()
        self.expect_run(snapshot)
        self.expect_session()

    def expect_run(self, snapshot: Snapshot) -> None:
        with self._publishing:
            self.snapshot, self.logged_notices = snapshot, 0

    def expect_session(self) -> None:
        """Forgets what the last session was asked."""
        self.commands: SimpleQueue[Command] = SimpleQueue()
        self._stop_is_asked = self._has_begun = False

    def send(self, command: Command) -> None:
        """Safe in a signal handler."""
        if command.name == "stop":
            self._stop_is_asked = True
        self.commands.put(command)

    @property
    def was_stopped_before_beginning(self) -> bool:
        return self._stop_is_asked and not self._has_begun

    def begin(self) -> None:
        self._has_begun = True  # before looking, so that the property above cannot disagree
        self.raise_if_stopping()

    def raise_if_stopping(self) -> None:
        if self._stop_is_asked:
            raise Stopped

    def publish(self, **changes: Any) -> None:
        with self._publishing:
            self.snapshot = replace(self.snapshot, updated_at=time.time(), **changes)

    def note(self, text: str, is_warning: bool = False) -> None:
        with self._publishing:
            earlier = self.snapshot.notices
            notice = Notice(earlier[-1].number + 1 if earlier else 1, time.time(), text, is_warning)
            kept = (n for n in earlier if n.is_warning or n.number > notice.number - NOTICES_KEPT)
            self.publish(notices=(*kept, notice))

    def warn(self, text: str) -> None:
        self.note(text, is_warning=True)
