"""Calls functions in child processes.

multiprocessing does not suit: forking hangs once OpenCL or torch has started, and spawning
imports the caller's script again and trips on Textual's stderr. A child here is a fresh
interpreter, out of reach of the terminal's Ctrl-C, that ends when its parent's pipe closes.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, ParamSpec, TypeVar, cast

from walker_tui.errors import ChildError

P = ParamSpec("P")
R = TypeVar("R")

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Child:
    def __init__(self, variables: dict[str, str] | None = None) -> None:
        own = {"PYTHONPATH": os.pathsep.join(sys.path), **ONE_THREAD, **(variables or {})}
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=os.environ | own,
            start_new_session=True,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)

    def call(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        """Returns what the function returned, or raises what it raised."""
        try:
            pickle.dump((function, args, kwargs), self._requests)
            self._requests.flush()
            result, error = pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError) as broken:
            raise ChildError(self._cause_of_death()) from broken
        if error:
            raise error
        return cast(R, result)

    def _cause_of_death(self) -> str:
        status = self._process.wait()
        self._errors.seek(0)
        last_line = self._errors.read().decode(errors="replace").strip().splitlines()[-1:]
        return ": ".join([f"a child process died with status {status}", *last_line])

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._answers.close()
        self._errors.close()
        with suppress(BrokenPipeError):  # a request that the child will never read
            self._requests.close()


class Children:
    """A pool, whose calls return at once."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._all = [Child() for _ in range(count)]
        self._idle: SimpleQueue[Child] = SimpleQueue()
        for child in self._all:
            self._idle.put(child)
        self._threads = ThreadPoolExecutor(count, "child")

    def submit(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> Future[R]:
        def call() -> R:
            child = self._idle.get()
            try:
                return child.call(function, *args, **kwargs)
            finally:
                self._idle.put(child)

        return self._threads.submit(call)

    def close(self) -> None:
        for child in self._all:
            child.kill()
        self._threads.shutdown(cancel_futures=True)
        for child in self._all:
            child.close()


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a stray print cannot spoil an answer
    requests = os.fdopen(0, "rb")
    while requests.peek(1):
        answer: tuple[Any, Exception | None]
        try:
            function, args, kwargs = pickle.load(requests)
            answer = function(*args, **kwargs), None
        except Exception as error:
            error.add_note(f"In the child:\n{traceback.format_exc()}")
            answer = None, error
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        _serve()
    os._exit(0)  # the parent has gone, so no thread is waited for
