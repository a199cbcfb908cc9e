"""A log in CSV, which can be cut back to a step and which outlives damage."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from walker_tui.envs.transition import INFO_PREFIX
from walker_tui.runs.writer import RunDirectory

CELL = rb"(?:-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|-?inf)?"


class Table:
    """It holds only numbers, and its first column is the step count.

    A row may bring new columns, as a later release's do, and may go without an env's own.
    """

    def __init__(self, directory: RunDirectory, name: str, warn: Callable[[str], None]) -> None:
        self._directory, self._name, self._warn = directory, name, warn
        self._header = ""
        self._without_room: list[str] = []

    @property
    def columns(self) -> list[str]:
        return self._header.split(",") if self._header else []

    def add(self, row: dict[str, float]) -> None:
        self.add_many({name: [value] for name, value in row.items()})

    def add_many(self, columns: Mapping[str, Sequence[float]]) -> None:
        """A row for each place in the columns. A fast env ends a million episodes in a second."""
        if not (count := len(next(iter(columns.values())))):
            return
        if ",".join(columns) != self._header:
            self._make_room_for(list(columns))
        cells = [
            _cells(columns[name]) if name in columns else [""] * count for name in self.columns
        ]
        rows = "\n".join(map(",".join, zip(*cells, strict=True)))
        self._directory.append(self._name, f"{rows}\n".encode())

    def _make_room_for(self, names: list[str]) -> None:
        if not self._header or set(_fixed(self.columns)) - set(names):
            if self._header:
                self._start_again("has other columns than this run", [])
            self._header = ",".join(names)
            self._directory.append(self._name, f"{self._header}\n".encode())
        elif new := [name for name in names if name not in (*self.columns, *self._without_room)]:
            header = ",".join([self._header, *new])
            try:
                _, *rows = self._directory.read_log(self._name).splitlines() or [b""]
                lines = [header.encode(), *(row + b"," * len(new) for row in rows), b""]
                self._directory.replace_log(self._name, b"\n".join(lines))
            except OSError as error:
                self._without_room += new
                self._warn(f"{self._path} gets no column for {', '.join(new)}: {error.strerror}")
            else:
                self._header = header

    def rewind(self, steps: int) -> list[bytes]:
        """Forgets the rows after `steps`, and returns the others."""
        try:
            content = self._directory.read_log(self._name)
            # What follows the last line's end is a row that a crash cut short.
            *lines, _ = content.split(b"\n")
            header = lines[0].decode("utf-8-sig", "replace").strip() if lines else ""
            self._header = header if re.fullmatch(r"steps(,[^,]+)+", header) else ""
            whole = re.compile(b"[0-9]{1,20}(?:,%b){%d}\r?" % (CELL, header.count(",")))
            sound = [*filter(whole.fullmatch, lines[1:])] if self._header else []
            kept = [row for row in sound if int(row.partition(b",")[0]) <= steps]
            lasting = [lines[0], *kept] if self._header else []
            if len(lines) - len(sound) > bool(self._header) or lines[: len(lasting)] != lasting:
                self._start_again("is damaged", lasting)
            elif content:
                self._directory.cut_log(self._name, sum(len(line) + 1 for line in lasting))
        except OSError as error:
            self._warn(f"{self._path} cannot be cut back to step {steps:,}: {error.strerror}")
            return []
        return kept

    @property
    def _path(self) -> str:
        return str(self._directory.path / self._name)

    def _start_again(self, problem: str, lines: list[bytes]) -> None:
        try:
            outcome = f"it is kept as {self._directory.set_aside(self._name)}"
        except OSError as error:
            outcome = f"it cannot be set aside ({error.strerror})"
        else:
            self._directory.append(self._name, b"".join(line + b"\n" for line in lines))
        self._warn(f"{self._path} {problem}, and {outcome}")


def _fixed(names: list[str]) -> list[str]:
    return [name for name in names if not name.startswith(INFO_PREFIX)]


def _cell(value: float) -> str:
    return str(value) if isinstance(value, int) else "" if math.isnan(value) else f"{value:.6g}"


def _cells(values: Sequence[float]) -> Iterable[str]:
    if isinstance(values, range):
        return map(str, values)
    texts = {value: _cell(value) for value in set(values)}  # most are repeats
    return map(texts.__getitem__, values)
