"""What envs print: gathered for a run's log, and kept out of a command's own output."""

import os
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from threading import get_ident
from typing import Any, TextIO

MOST_CHARACTERS = 5_000_000  # an env may print at every step

# `print` holds no reference to its stream, so freeing one would crash a thread that is printing.
_retired: deque["_Copy"] = deque(maxlen=16)


class Transcript:
    """Any thread may add to it. Whoever writes the log takes `lines` and `warnings` from it."""

    def __init__(self) -> None:
        self.lines: deque[str] = deque()
        self.warnings: deque[str] = deque()
        self._room = MOST_CHARACTERS

    def restart(self) -> None:
        """For the next run of the same children."""
        self.lines.clear()
        self._room = MOST_CHARACTERS

    def add_line(self, line: str) -> None:
        if self._room > 0:
            self.lines.append(line)
            self._room -= len(line) + 1
            if self._room <= 0:
                self.warn(f"The env has printed {MOST_CHARACTERS:,} characters; no more are logged")

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    @contextmanager
    def copying_this_thread(self) -> Iterator[None]:
        """For envs in this process. Their output still shows, since a debugger may be speaking."""
        copies = {name: _Copy(getattr(sys, name), self) for name in ("stdout", "stderr")}
        for name, copy in copies.items():
            setattr(sys, name, copy)
        try:
            yield
        finally:
            for name, copy in copies.items():
                if getattr(sys, name) is copy:  # the app may have put the real one back already
                    setattr(sys, name, copy.stream)
            _retired.extend(copies.values())


class _Copy:
    def __init__(self, stream: TextIO, transcript: Transcript) -> None:
        self.stream, self._transcript = stream, transcript
        self._thread, self._unfinished = get_ident(), ""

    def write(self, text: str) -> int:
        if get_ident() == self._thread:
            *lines, self._unfinished = (self._unfinished + text).replace("\r", "\n").split("\n")
            for line in lines:
                self._transcript.add_line(line)
        return self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class Stderr:
    """Hears children for a command that keeps no log."""

    def add_line(self, line: str) -> None:
        print(line, file=sys.stderr)

    def warn(self, text: str) -> None:
        print(f"warning: {text}", file=sys.stderr)


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Also for a library that prints without Python."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)
