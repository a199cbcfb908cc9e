"""What a user may ask of a running session, and asking it from another process."""

import json
import os
import time
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from walker_tui.runs.files import write_atomically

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


def take_commands(run: Path) -> list[Command]:
    commands = []
    for letter in sorted((run / MAILBOX).glob("*.json")):
        content = letter.read_bytes()
        letter.unlink()
        commands.append(TypeAdapter(Command).validate_json(content))
    return commands
