"""Calls functions in child processes.

multiprocessing does not suit: forking hangs once OpenCL or torch has started, and spawning
imports the caller's script again and trips on Textual's stderr. A child here is a fresh
interpreter that leaves signals to its parent, and ends when its parent's pipe closes.
"""

import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Any, ParamSpec, Protocol, TypeVar, cast

from walker_tui.errors import ChildError

P = ParamSpec("P")
R = TypeVar("R")

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# A set of strings has one order in every child, and what a child prints arrives at once.
INTERPRETER = {"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8:replace"}
STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# Unlike a crash, these say nothing about the call, so it is worth making again.
KILL_STATUSES = [-each for each in signal.Signals if each in STOP_SIGNALS or each.name == "SIGKILL"]
MOST_ATTEMPTS = 3
LONGEST_LINE = 10_000  # bytes
LAST_WORDS_SECONDS = 1.0  # a child's own children may keep its pipe open

living_pids: set[int] = set()


class Listener(Protocol):
    def add_line(self, line: str) -> None:
        """A child has printed this."""

    def warn(self, text: str) -> None:
        """A child was killed, and has been replaced."""


class Child:
    def __init__(
        self, variables: dict[str, str] | None = None, listener: Listener | None = None
    ) -> None:
        own = {"PYTHONPATH": os.pathsep.join(sys.path), **ONE_THREAD, **(variables or {})}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=INTERPRETER | dict(os.environ) | own,
            # Out of reach of the terminal's Ctrl-C. Each system ignores the other's way.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        living_pids.add(self._process.pid)
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._last_line = ""
        self._relay = Thread(target=self._relay_output, args=[listener], daemon=True)
        self._relay.start()

    def _relay_output(self, listener: Listener | None) -> None:
        with cast(IO[bytes], self._process.stderr) as output:
            for raw in iter(partial(output.readline, LONGEST_LINE), b""):
                line = raw.decode(errors="backslashreplace").rstrip()
                self._last_line = line or self._last_line
                if listener:
                    listener.add_line(line)

    def call(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        """Returns what the function returned, or raises what it raised."""
        request = _pickled((function, args, kwargs))
        try:
            pickle.dump(request, self._requests)
            self._requests.flush()
            result, error = pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError) as broken:
            raise ChildError(self._cause_of_death()) from broken
        if error:
            raise error
        return cast(R, result)

    def _cause_of_death(self) -> str:
        status = self._process.wait()
        self._relay.join(LAST_WORDS_SECONDS)
        last_words = f": {self._last_line.strip()}" if self._last_line else ""
        return f"a child process died with status {status}{last_words}"

    @property
    def was_killed(self) -> bool:
        return self._process.returncode in KILL_STATUSES

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        living_pids.discard(self._process.pid)
        self._relay.join(LAST_WORDS_SECONDS)
        self._answers.close()
        with suppress(OSError):  # a request that the child will never read
            self._requests.close()


class RestartingChild:
    """A child whose calls return at once and run in turn. If it dies, another takes its place."""

    def __init__(
        self, listener: Listener | None = None, variables: dict[str, str] | None = None
    ) -> None:
        self._listener, self._variables = listener, variables
        self._child = Child(variables, listener)
        self._thread = ThreadPoolExecutor(1, "child")
        self._replacing, self._is_closed = Lock(), False

    def submit(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> Future[R]:
        return self._thread.submit(self._call, partial(function, *args, **kwargs), MOST_ATTEMPTS)

    def _call(self, call: Callable[[], R], attempts: int) -> R:
        child = self._child
        try:
            return child.call(call)
        except ChildError:
            with self._replacing:
                if self._is_closed:
                    raise
                child.close()
                self._child = Child(self._variables, self._listener)
            if not child.was_killed or attempts == 1:
                raise
        if self._listener:
            self._listener.warn("A child process was killed, and a new one has taken up its work")
        return self._call(call, attempts - 1)

    def close(self) -> None:
        with self._replacing:
            self._is_closed = True
            self._child.kill()
        self._thread.shutdown(cancel_futures=True)
        self._child.close()


class Worker(Protocol):
    def submit(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> Future[R]: ...


class ThisProcess:
    """Stands in for a child, for calls that cannot be pickled. They run inside `submit`."""

    def submit(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> Future[R]:
        outcome: Future[R] = Future()
        try:
            outcome.set_result(function(*args, **kwargs))
        except Exception as error:
            outcome.set_exception(error)
        return outcome


def _pickled(value: Any) -> bytes:
    """Classes and functions of the caller's script go by value."""
    import cloudpickle

    return cast(bytes, cloudpickle.dumps(value))


def _receive(requests: IO[bytes], received: SimpleQueue[bytes]) -> None:
    """Ends the child when its parent has gone, even in the middle of a call."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            received.put(pickle.load(requests))
    os._exit(0)


def _serve() -> None:
    # Slurm and systemd signal every process, and the parent needs its children until it has saved.
    # A handler, because SIG_IGN would pass on to the programs that an env starts.
    for each in STOP_SIGNALS:
        signal.signal(each, lambda *_: None)
    # An env that reads or prints must not touch the requests or the answers.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    received: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_receive, args=[requests, received], daemon=True).start()
    while True:
        answer: tuple[Any, Exception | None]
        try:
            function, args, kwargs = pickle.loads(received.get())
            answer = function(*args, **kwargs), None
        except Exception as error:
            error.add_note(f"In the child:\n{traceback.format_exc()}")
            answer = None, error
        pickle.dump(answer, answers, protocol=5)  # the first that does not copy arrays
        answers.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        _serve()
    os._exit(0)  # the parent has gone, so no thread is waited for
