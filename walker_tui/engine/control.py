"""The two ends that a front end holds: commands go in, and snapshots come out.

This module is light, so that a front end can draw before the engine is imported.
"""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Literal

from walker_tui.config.request import Request
from walker_tui.runs.snapshot import Notice, Snapshot

Command = Literal["pause", "resume", "save", "stop"]
Summary = dict[str, Any]

FOLLOW_SECONDS = 0.1
NOTICES_KEPT = 100  # besides the warnings, which last


class Control:
    """Any thread may send and read. Only the session's thread publishes."""

    def __init__(self, request: Request, run_dir: Path | None = None) -> None:
        self.request, self.run_dir = request, run_dir
        config = request.config()
        self.snapshot = Snapshot(config.env, config.seed, activity="loading")
        self.commands: SimpleQueue[Command] = SimpleQueue()

    def start(self) -> Future[Summary]:
        """Trains in a thread, which alone touches OpenCL."""
        threads = ThreadPoolExecutor(1, "session")
        outcome = threads.submit(self._train)
        threads.shutdown(wait=False)
        return outcome

    def _train(self) -> Summary:
        from walker_tui.engine.launch import launch

        return launch(self)

    def follow(self, outcome: Future[Summary]) -> Iterator[list[Notice]]:
        """Yields the new notices, often none, until the session has ended."""
        seen, is_over = 0, False
        while not is_over:
            is_over = bool(wait([outcome], FOLLOW_SECONDS).done)
            notices = self.snapshot.notices_after(seen)
            seen = notices[-1].number if notices else seen
            yield notices

    def send(self, command: Command) -> None:
        """Safe in a signal handler."""
        self.commands.put(command)

    def publish(self, **changes: Any) -> None:
        self.snapshot = replace(self.snapshot, updated_at=time.time(), **changes)

    def note(self, text: str, is_warning: bool = False) -> None:
        earlier = self.snapshot.notices
        notice = Notice(earlier[-1].number + 1 if earlier else 1, time.time(), text, is_warning)
        kept = (n for n in earlier if n.is_warning or n.number > notice.number - NOTICES_KEPT)
        self.publish(notices=(*kept, notice))

    def warn(self, text: str) -> None:
        self.note(text, is_warning=True)
