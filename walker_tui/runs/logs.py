"""A run's records: a CSV row for each episode and each update, and TensorBoard events."""

import math
import time
from collections.abc import Sequence
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from walker_tui.model.ppo import Episode
from walker_tui.runs.directory import EPISODE_LOG, UPDATE_LOG
from walker_tui.runs.files import write_atomically


class Table:
    """A CSV of numbers whose first column is the step count. Rows wait until `flush`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._header = ""
        self._waiting: list[str] = []

    def add(self, row: dict[str, float]) -> None:
        self._header = self._header or ",".join(row) + "\n"
        self._waiting.append(",".join(map(_cell, row.values())) + "\n")

    def flush(self) -> None:
        with self._path.open("ab") as file:
            header = "" if file.tell() else self._header
            file.write("".join([header, *self._waiting]).encode())
        self._waiting.clear()

    def rewind(self, steps: int) -> list[bytes]:
        """Returns the rows that stay."""
        self.flush()
        lines = self._path.read_bytes().splitlines(keepends=True)
        rows = [
            row for row in lines[1:] if row.endswith(b"\n") and int(row.split(b",")[0]) <= steps
        ]
        write_atomically(self._path, b"".join(lines[:1] + rows) if rows else b"")
        return rows


def _cell(value: float) -> str:
    return str(value) if isinstance(value, int) else "" if math.isnan(value) else f"{value:.6g}"


class RunLogs:
    def __init__(self, directory: Path) -> None:
        self._episodes = Table(directory / EPISODE_LOG)
        self._updates = Table(directory / UPDATE_LOG)
        self._events = EventFileWriter(str(directory), max_queue_size=1000, flush_secs=5)

    def add_episodes(self, steps: int, first_number: int, episodes: Sequence[Episode]) -> None:
        for number, (score, length) in enumerate(episodes, first_number):
            self._episodes.add(
                {"steps": steps, "episode": number, "training_return": score, "length": length}
            )

    def add_update(self, steps: int, values: dict[str, float]) -> None:
        self._updates.add({"steps": steps, **values})
        self.add_scalars(steps, "train", values)

    def add_scalars(self, steps: int, section: str, scalars: dict[str, float]) -> None:
        event = Event(wall_time=time.time(), step=steps)
        for name, value in scalars.items():
            if not math.isnan(value):
                event.summary.value.add(tag=f"{section}/{name}", simple_value=value)
        self._events.add_event(event)

    def rewind(self, steps: int, recalled: int) -> list[Episode]:
        """Forgets whatever came after `steps`, and returns the `recalled` episodes before."""
        rows = (row.split(b",") for row in self._episodes.rewind(steps)[-recalled:])
        self._updates.rewind(steps)
        restart = SessionLog(status=SessionLog.START)
        self._events.add_event(Event(wall_time=time.time(), step=steps + 1, session_log=restart))
        return [Episode(float(score), int(length)) for _, _, score, length in rows]

    def flush(self) -> None:
        self._episodes.flush()
        self._updates.flush()
        self._events.flush()

    def close(self) -> None:
        self.flush()
        self._events.close()
