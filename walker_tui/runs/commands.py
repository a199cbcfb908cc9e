"""What a user may ask of a running session, and asking it from another process."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from walker_tui.runs.files import write_atomically
from walker_tui.runs.folder import Folder

MAILBOX = ".commands"


CommandName = Literal["pause", "resume", "save", "stop", "evaluate", "validate", "set"]


class Command(NamedTuple):
    name: CommandName
    key: str = ""  # for `set`, one of the snapshot's `tunables`
    value: str = ""


def post_command(run: Path, command: Command) -> None:
    (run / MAILBOX).mkdir(exist_ok=True)
    letter = run / MAILBOX / f"{time.time_ns():020}-{os.getpid()}.json"
    write_atomically(letter, json.dumps(command).encode(), durable=False)


class Mailbox:
    """The trainer's side. Commands that were there before it came were meant for another."""

    def __init__(self, run: Folder, warn: Callable[[str], None]) -> None:
        self._run, self._warn = run, warn
        self._unusable: set[str] = set()
        self.take()

    def take(self) -> list[Command]:
        commands = []
        for name in self._names():
            try:
                content = self._run.read(name)
                self._run.remove(name)
                commands.append(TypeAdapter(Command).validate_json(content))
            except (OSError, ValidationError) as error:
                self._ignore(name, error)
        return commands

    def _names(self) -> list[str]:
        try:
            names = [f"{MAILBOX}/{name}" for name in self._run.names(MAILBOX)]
        except FileNotFoundError:  # nothing has been posted yet
            return []
        except OSError as error:
            self._ignore(MAILBOX, error)
            return []
        return [name for name in names if name.endswith(".json") and name not in self._unusable]

    def _ignore(self, name: str, error: Exception) -> None:
        if name not in self._unusable:
            self._unusable.add(name)
            cause = error.strerror if isinstance(error, OSError) else "it is not a command"
            self._warn(f"{self._run.path / name} is ignored: {cause}")
