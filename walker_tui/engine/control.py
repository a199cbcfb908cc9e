"""The two ends that a front end holds: commands go in, and snapshots come out.

This module is light, so that a front end can draw before the engine is imported.
"""

import os
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from threading import RLock
from typing import Any, Protocol

from walker_tui.config.request import Request, from_values
from walker_tui.engine.helpers import Helpers
from walker_tui.engine.policy import Policy
from walker_tui.engine.resume import Resumption, open_resumption
from walker_tui.errors import Stopped
from walker_tui.runs.commands import Command
from walker_tui.runs.directory import check_vacant
from walker_tui.runs.snapshot import Notice, Snapshot

Summary = dict[str, Any]

FOLLOW_SECONDS = 0.1
NOTICES_KEPT = 100  # besides the warnings, which last


class Feed(Protocol):
    """A run as a screen sees it, whether it trains in this process or in another."""

    @property
    def snapshot(self) -> Snapshot: ...

    @property
    def policy(self) -> Policy | None: ...

    def send(self, command: Command) -> None: ...


class Control:
    def __init__(
        self,
        request: Request,
        run_dir: Path | None = None,
        resume: Path | None = None,
        helpers: Helpers | None = None,
    ) -> None:
        """With `resume`, the request holds only what should differ from the checkpoint's."""
        self._plan(request, run_dir, resume)
        config = self.request.config()
        self.snapshot = Snapshot(config.env, config.seed, activity="loading", pid=os.getpid())
        self.policy: Policy | None = None
        self.outcome: Future[Summary] | None = None
        self.lent_helpers = helpers
        self.logged_notices = 0
        self._publishing = RLock()

    def _plan(self, request: Request, run_dir: Path | None, resume: Path | None) -> None:
        self.resumption: Resumption | None = open_resumption(resume) if resume else None
        self.request = self.resumption.request(request) if self.resumption else request
        self.continues_in_place = bool(self.resumption and self.resumption.is_at_home(run_dir))
        self.commands: SimpleQueue[Command] = SimpleQueue()
        self._stop_is_asked = self._has_begun = False
        self.run_dir = (
            self.resumption.path.parent if self.resumption and self.continues_in_place else run_dir
        )
        if run_dir and not self.continues_in_place:
            check_vacant(run_dir)

    def start(self) -> Future[Summary]:
        """Trains in a thread, which alone touches OpenCL."""
        threads = ThreadPoolExecutor(1, "session")
        self.outcome = threads.submit(self._train)
        threads.shutdown(wait=False)
        return self.outcome

    def _train(self) -> Summary:
        from walker_tui.engine.launch import launch

        return launch(self)

    def train_further(self, steps: int) -> None:
        """Starts again after the end, with `steps` more as the only stop rule."""
        assert self.outcome and self.snapshot.run_dir
        wait([self.outcome])
        rules = dict.fromkeys(["minutes", "max_episodes", "until"])
        rules["env"] = self.snapshot.env  # named again, in case it imports a module
        budget = from_values(rules | {"steps": self.snapshot.steps + steps}, "training further")
        self._plan(Request(budget), None, Path(self.snapshot.run_dir))
        self.publish(state="starting", activity="loading")
        self.start()

    def follow(self) -> Iterator[list[Notice]]:
        """Starts, and yields the new notices, often none, until the session has ended."""
        outcome, seen, is_over = self.start(), 0, False
        while not is_over:
            wait([outcome], FOLLOW_SECONDS)
            is_over = self.has_ended
            notices = self.snapshot.notices_after(seen)
            seen = notices[-1].number if notices else seen
            yield notices

    def send(self, command: Command) -> None:
        """Safe in a signal handler."""
        self._stop_is_asked |= command.name == "stop"
        self.commands.put(command)

    def stop(self) -> Summary:
        """Saves and stops, unless the session has ended already, and gives its outcome."""
        self.send(Command("stop"))
        if self.outcome is None or (self.has_ended and not self.outcome.done()):
            raise Stopped
        return self.outcome.result()

    @property
    def has_ended(self) -> bool:
        """A session that is stopped before it begins has nothing to save, and is not waited for."""
        return bool(self.outcome and self.outcome.done()) or (
            self._stop_is_asked and not self._has_begun
        )

    def begin(self) -> None:
        self._has_begun = True  # before looking, so that `has_ended` cannot disagree
        self.heed_stop()

    def heed_stop(self) -> None:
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
