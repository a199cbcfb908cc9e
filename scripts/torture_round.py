"""One round of torture: a command that trains, the means to disturb it, and the verdict."""

import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
from torture_checks import (
    Record,
    require,
    require_exit,
    require_same_bits,
    require_same_logs,
    saved_steps,
)

from walker_tui.runs.commands import Command, post_command

COMMAND = [sys.executable, "-m", "walker_tui"]
PATIENCE_SECONDS = 600
LOOK_SECONDS = 0.04


class TooLate(Exception):
    """The command ended before it could be disturbed, so the round shows nothing."""


@dataclass(frozen=True)
class Subject:
    """A run, a batch of seeds or a sweep. Each command lacks only its folder."""

    begin: list[str]
    go_on: list[str]
    unbroken: Path  # where it has been run in peace


@dataclass(frozen=True)
class Ending:
    status: int
    output: str
    errors: list[str]  # the lines of stderr that are no warnings


def runs_in(folder: Path) -> list[Path]:
    return sorted(file.parent.relative_to(folder) for file in folder.rglob("last.safetensors"))


def trials_in(folder: Path) -> list[tuple[object, ...]]:
    with closing(sqlite3.connect(folder / "study.db")) as study:
        query = "SELECT number, state, value FROM trials LEFT JOIN trial_values USING (trial_id)"
        return sorted(study.execute(query))


class Round:
    def __init__(self, subject: Subject, folder: Path, generator: random.Random) -> None:
        self.subject, self.folder, self.random = subject, folder, generator
        self.variables: dict[str, str] = {}
        self.has_whole_logs = self.has_usual_tests = True
        self.story: list[str] = []
        self._records: dict[Path, Record] = {}

    def start(self, *arguments: str | Path) -> None:
        """By default it begins the subject, or goes on with it."""
        usual = self.subject.go_on if runs_in(self.folder) else self.subject.begin
        words = [*map(str, arguments or [*usual, self.folder])]
        self.story.append(" ".join(words))
        self._files = [tempfile.TemporaryFile("w+") for _ in range(2)]  # noqa: SIM115
        self.process = subprocess.Popen(
            [*COMMAND, *words],
            stdout=self._files[0],
            stderr=self._files[1],
            env=os.environ | self.variables,
            cwd=self.subject.unbroken.parent,
        )

    def tree(self) -> list[psutil.Process]:
        top = psutil.Process(self.process.pid)
        return [top, *top.children(recursive=True)]

    def signal(self, processes: list[psutil.Process], number: int) -> None:
        self.story.append(f"{number!r} to {len(processes)} processes")
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def wait_until(self, condition: Callable[[], object], seconds: float = LOOK_SECONDS) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if self.process.poll() is not None:
                require(self.end().status in (0, 3), "the command gets that far")
                raise TooLate
            require(time.monotonic() < deadline, "the command does not hang")
            time.sleep(seconds)

    def reach(self, least: float = 0.02, most: float = 0.7) -> None:
        """Waits for a random share of all the steps. Saves are asked for, so blows land in them."""
        unbroken = self.subject.unbroken
        whole = sum(saved_steps(unbroken / run) for run in runs_in(unbroken))
        goal = whole * self.random.uniform(least, most)

        def has_come_so_far() -> bool:
            files = self.folder.rglob("live_stats.json")
            stats = {file.parent: json.loads(file.read_bytes()) for file in files}
            busy = [run for run, each in stats.items() if each["state"] == "training"]
            for run in busy:
                post_command(run, Command("save"))
            return bool(busy) and sum(each["steps"] for each in stats.values()) >= goal

        self.wait_until(has_come_so_far)
        self.story.append(f"past step {goal:,.0f}")
        self.check_records()

    def end(self) -> Ending:
        status = self.process.wait(PATIENCE_SECONDS)
        for file in self._files:
            file.seek(0)
        output, errors = (file.read() for file in self._files)
        self.story.append(f"status {status}: {errors[-2000:]}")
        require("Traceback" not in output + errors, "there is no traceback")
        # Orphans become this script's children.
        require_exit(psutil.Process().children(recursive=True))
        self.check_records()
        lines = [line for line in errors.splitlines() if not line.startswith("warning: ")]
        return Ending(status, output + errors, lines)

    def check_records(self) -> None:
        for run in runs_in(self.folder):
            record = Record.of(self.folder / run)
            record.require_grown_from(self._records.get(run, record))
            self._records[run] = record

    def forget_side_files(self) -> None:
        self.has_whole_logs = False
        for run, record in self._records.items():
            self._records[run] = replace(record, summary={}, text_log=b"")

    def finish(self) -> Ending:
        self.start()
        return self.require_finished()

    def require_finished(self) -> Ending:
        ending, unbroken = self.end(), self.subject.unbroken
        require(ending.status == 3 and not ending.errors, "it ends with its budget")
        require(runs_in(self.folder) == runs_in(unbroken), "it has the unbroken one's runs")
        for run in runs_in(unbroken):
            for name in ("last", "best") if self.has_usual_tests else ("last",):
                file = run / f"{name}.safetensors"
                require_same_bits(self.folder / file, unbroken / file)
            if self.has_whole_logs:
                require_same_logs(self.folder / run, unbroken / run)
        if (unbroken / "study.db").exists():
            require(trials_in(self.folder) == trials_in(unbroken), "the trials come out the same")
        return ending
