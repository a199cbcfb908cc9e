"""Runs a command on a pseudo-terminal, and times what it draws."""

import os
import pty
import re
import select
import subprocess
import termios
import time
from contextlib import suppress

PATIENCE_SECONDS = 120
ESCAPE_CODE = re.compile(rb"\x1b\[[0-9;?<>=$ ]*[a-zA-Z]")


class Terminal:
    def __init__(
        self, command: list[str], environment: dict | None = None, size: tuple[int, int] = (80, 24)
    ) -> None:
        self.descriptor, far_end = pty.openpty()
        termios.tcsetwinsize(far_end, size[::-1])
        self.drawn = b""
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            env=os.environ | {"TERM": "xterm-256color"} | (environment or {}),
            preexec_fn=lambda: os.login_tty(far_end),
        )
        os.close(far_end)

    def read(self, seconds: float) -> bytes:
        ready, _, _ = select.select([self.descriptor], [], [], seconds)
        return os.read(self.descriptor, 1 << 16) if ready else b""

    def next_drawn(self, pattern: bytes) -> bytes:
        """Waits for text that matches."""
        deadline = time.perf_counter() + PATIENCE_SECONDS
        while not (match := re.search(pattern, self.drawn)):
            if time.perf_counter() > deadline:
                raise TimeoutError(f"{pattern!r} was never drawn")
            self.drawn = self.drawn[-200:] + ESCAPE_CODE.sub(b"", self.read(1.0))
        self.drawn = self.drawn[match.end() :]
        return match[0]

    def seconds_until(self, pattern: bytes) -> float:
        """From the command's start."""
        self.next_drawn(pattern)
        return time.perf_counter() - self.started

    def press(self, keys: str) -> None:
        os.write(self.descriptor, keys.encode())

    def wait(self) -> int:
        with suppress(OSError):  # reading fails once the command has closed its end
            while self.process.poll() is None:
                self.read(0.05)
        return self.process.wait(PATIENCE_SECONDS)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.wait()
        os.close(self.descriptor)
