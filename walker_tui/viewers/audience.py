"""The browser tabs that show a run, and what each was last sent."""

import time
from threading import Condition
from typing import NamedTuple

from walker_tui.engine.run.remote import Reading

ASKING_SECONDS = 0.5  # the page asks this often
ABSENT_SECONDS = 5.0  # a tab that has not asked for this long was closed


class _Sent(NamedTuple):
    at: float
    news: tuple[object, ...]
    is_the_end: bool


def _news(reading: Reading) -> tuple[object, ...]:
    """What a tab is told at once, however seldom it is sent the figures."""
    run = reading.snapshot
    return reading.problem, run and (run.run_id, run.pid, run.state)


class Audience:
    def __init__(self, frame_seconds: float) -> None:
        self._frame_seconds = frame_seconds
        self._asked_at: dict[str, float] = {}
        self._sent: dict[str, _Sent] = {}
        self._changed = Condition()

    def is_due(self, tab: str, reading: Reading) -> bool:
        now = time.perf_counter()
        with self._changed:
            self._forget_absent()
            self._asked_at[tab], sent = now, self._sent.get(tab)
        if sent is None or sent.news != _news(reading):
            return True
        return now - sent.at > self._frame_seconds - ASKING_SECONDS / 2

    def was_sent(self, tab: str, reading: Reading) -> None:
        is_the_end = bool(reading.snapshot and reading.snapshot.is_over)
        with self._changed:
            self._sent[tab] = _Sent(time.perf_counter(), _news(reading), is_the_end)
            self._changed.notify_all()

    def _forget_absent(self) -> None:
        oldest = time.perf_counter() - ABSENT_SECONDS
        self._asked_at = {tab: at for tab, at in self._asked_at.items() if at > oldest}
        self._sent = {tab: sent for tab, sent in self._sent.items() if tab in self._asked_at}

    def _has_seen_the_end(self) -> bool:
        self._forget_absent()
        return all(tab in self._sent and self._sent[tab].is_the_end for tab in self._asked_at)

    def wait_for_the_end_to_be_seen(self) -> None:
        """With no tab open, it returns at once."""
        with self._changed:
            self._changed.wait_for(self._has_seen_the_end, ABSENT_SECONDS)
