"""Training from Python. The session has its own thread, and the caller's runs the callback."""

import logging
import os
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Semaphore
from typing import Any

import numpy as np

from walker_tui.api.blas_threads import one_blas_thread
from walker_tui.api.objects import Objects
from walker_tui.api.progress import Display, display_for, is_in_notebook
from walker_tui.config.request import Request, from_values, make_request
from walker_tui.engine.run.control import FOLLOW_SECONDS, Control
from walker_tui.engine.run.summary import Summary
from walker_tui.engine.saved_policy import code_of_runs
from walker_tui.envs.user_code import trusting
from walker_tui.errors import InputError, Stopped
from walker_tui.runs.commands import Command
from walker_tui.runs.snapshot import Snapshot

log = logging.getLogger("walker_tui")

Callback = Callable[[Snapshot], Any]


def train(
    config: str | os.PathLike[str] | Mapping[str, Any] | None,
    overrides: dict[str, Any],
    callback: Callback | None,
    progress: bool | None,
) -> Summary:
    if not (callback is None or callable(callback)):
        raise InputError(
            f"callback is a {type(callback).__name__}, but should be a function of a snapshot"
        )
    progress = overrides.pop("progress_bar", progress)  # Stable-Baselines3's name
    control = _control(config, overrides)
    turns = _Turns()
    if callback:
        control.after_update = turns.wait_for_caller
    with one_blas_thread(), closing(display_for(progress)) as display:
        try:
            with closing(turns):
                _follow(control, turns, callback, display)
        except BaseException as error:
            try:
                summary = control.stop()
            except Stopped:  # it had not begun, so there is nothing to save
                raise error from None
            if not (isinstance(error, KeyboardInterrupt) and is_in_notebook()):
                raise
        else:
            summary = control.stop()
        display.show(control.snapshot)
    return summary


def _control(
    config: str | os.PathLike[str] | Mapping[str, Any] | None, overrides: dict[str, Any]
) -> Control:
    run_dir, resume = (overrides.pop(name, None) for name in ("run_dir", "resume"))
    if "backend" in overrides:
        overrides["compute_chain"] = overrides.pop("backend")
    objects, trusted = Objects(), trusting(overrides.pop("trust", ()))
    settings = from_values(objects.named(overrides), "train()")
    if isinstance(config, Mapping):
        request = Request(from_values(objects.named(config), "train()'s config") | settings)
    elif config is None and resume:
        request = Request(settings)
    else:
        request = make_request(None if config is None else os.fspath(config), settings)
    request = replace(request, code=objects.code() | trusted)
    control = Control(request, run_dir and Path(run_dir), resume and Path(resume))
    for note in objects.notes:
        control.note(note)
    return control


class _Turns:
    """The session and the caller take turns, so that a callback sees the run standing still."""

    def __init__(self) -> None:
        self._callers, self._sessions, self._is_closed = Semaphore(0), Semaphore(0), False

    def wait_for_caller(self) -> None:
        if not self._is_closed:
            self._callers.release()
            self._sessions.acquire()

    def is_callers(self, seconds: float) -> bool:
        return self._callers.acquire(timeout=seconds)

    def pass_back(self) -> None:
        self._sessions.release()

    def close(self) -> None:
        self._is_closed = True
        self.pass_back()

    def wake_caller(self, _: object) -> None:
        self._callers.release()


def _follow(control: Control, turns: _Turns, callback: Callback | None, display: Display) -> None:
    code, seen, is_over = control.request.user_code, 0, False
    control.start().add_done_callback(turns.wake_caller)
    try:
        while not is_over:
            is_turn = turns.is_callers(FOLLOW_SECONDS)
            is_over, snapshot = control.has_ended, control.snapshot
            if snapshot.run_id:
                code_of_runs[snapshot.run_id] = code
            for notice in snapshot.notices_after(seen):
                log.log(logging.WARNING if notice.is_warning else logging.INFO, "%s", notice.text)
                seen = notice.number
            display.show(snapshot)
            if callback and is_turn and not is_over:
                _obey(callback(snapshot), control, snapshot)
                turns.pass_back()
    except BaseException:
        control.send(Command("stop"))  # before the session gets its turn back
        raise


def _obey(answer: Any, control: Control, snapshot: Snapshot) -> None:
    if answer is False or answer is np.False_:
        control.send(Command("stop"))
    for key, value in answer.items() if isinstance(answer, Mapping) else ():
        if key not in snapshot.tunables:
            raise InputError(f"a callback can change {', '.join(snapshot.tunables)}, but not {key}")
        if value != snapshot.tunables[key]:
            control.send(Command("set", key, str(value)))
