"""Validates training as it runs. Torch lives in a child process, off the start-up path."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from walker_tui.children import RestartingChild
from walker_tui.engine.clock import awake_seconds
from walker_tui.engine.validation.comparison import TOLERANCE
from walker_tui.errors import BackendFault, ChildError
from walker_tui.runs.snapshot import Validation

if TYPE_CHECKING:  # torch's child starts before the engine is imported
    from walker_tui.engine.training.trainer import Check, Trainer

PERIOD_SECONDS = 1.0
SHARE_OF_TIME = 0.04


def _load_torch() -> None:
    import_module("walker_tui.networks.in_torch")


def _timed(check: Check) -> tuple[dict[str, float], float]:
    started = time.process_time()
    return check(), time.process_time() - started


class LiveValidator:
    def __init__(
        self, child: RestartingChild, note: Callable[[str, bool], None], head_start: float = 0.0
    ) -> None:
        """Torch is not loaded for `head_start` seconds, unless `hurry` is called."""
        self.status = self._before_verdict = Validation("waiting")
        self._note = note
        self._is_asked_for = False
        self._child = child
        self._load_at: float | None = awake_seconds() + head_start
        self._unsent: Check | None = None
        self._pending: Future[tuple[dict[str, float], float]] | None = None
        self._started = self._due = self._gathering_seconds = 0.0
        self._send_if_due()

    def hurry(self) -> None:
        if self._load_at is not None:
            self._load_at = 0.0
        self._send_if_due()

    def _send_if_due(self) -> None:
        if self._load_at is not None and awake_seconds() >= self._load_at:
            self._child.submit(_load_torch)  # if this fails, so does the check, which says why
            self._load_at = None
        if self._unsent and self._load_at is None:
            self._pending, self._unsent = self._child.submit(_timed, self._unsent), None

    @property
    def is_busy(self) -> bool:
        return bool(self._pending or self._unsent)

    @property
    def is_alive(self) -> bool:
        return self.status.state != "unavailable"

    @property
    def is_due(self) -> bool:
        return awake_seconds() >= self._due

    def check_next_update(self) -> None:
        self._due, self._is_asked_for = 0.0, True
        self.hurry()

    def start_if_due(self, trainer: Trainer[Any]) -> bool:
        if self.is_busy or not self.is_due:
            return False
        now = awake_seconds()
        self._unsent = trainer.prepare_check()
        self._send_if_due()
        self._started, self._gathering_seconds = now, awake_seconds() - now
        return True

    def add_cost(self, seconds: float) -> None:
        """Of the check that has just started. It puts off the next one."""
        self._gathering_seconds += seconds

    def passes_within(self, seconds: float | None) -> bool:
        """Takes the verdict, if it comes in time. Raises `BackendFault` on a mismatch."""
        if seconds != 0:
            self.hurry()
        self._send_if_due()
        if not (self._pending and wait([self._pending], seconds).done):
            return False
        verdict, self._pending = self._pending, None
        try:
            errors, torch_seconds = verdict.result()
        except (ChildError, ImportError) as error:
            self._note(f"The kernels can no longer be checked against torch: {error}", True)
            self.status = replace(self.status, state="unavailable")
            return False
        cost = self._gathering_seconds + torch_seconds
        self._due = self._started + max(PERIOD_SECONDS, cost / SHARE_OF_TIME)

        quantity, error_now = max(errors.items(), key=lambda item: item[1])
        status, passes = self.status, error_now <= TOLERANCE
        if status.worst_error is None or error_now > status.worst_error:
            status = replace(status, worst_error=error_now, worst_quantity=quantity)
        self.status = replace(
            status,
            state="passed" if passes and status.state != "failed" else "failed",
            checks=status.checks + 1,
            checked_at=time.time(),
            seconds=status.seconds + cost,
        )
        if passes:
            self._before_verdict = self.status
        else:
            raise BackendFault(
                f"{quantity} differs from torch's by {error_now:.1e} (limit {TOLERANCE:.0e})"
            )
        if self._is_asked_for:
            self._is_asked_for = False
            self._note(f"Validated against torch: worst error {error_now:.1e} ({quantity})", False)
        return True

    def acquits(self, trainer: Trainer[Any]) -> bool:
        """Checks the trainer's last iteration at once. If it passes, a mismatch is struck out."""
        accused = self.status
        self.status, self._due = self._before_verdict, 0.0
        self._pending = self._unsent = None
        self.start_if_due(trainer)
        try:
            return self.passes_within(None)
        except BackendFault:
            self.status = accused
            return False

    def give_up(self) -> None:
        """The backend under test has failed, and no verdict on it matters any more."""
        self._pending = self._unsent = None
        self.status = replace(self.status, state="failed")
