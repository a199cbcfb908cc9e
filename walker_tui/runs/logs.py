"""A run's records: a CSV row for each episode and each update, and TensorBoard events."""

import io
import math
import time
from collections.abc import Callable, Sequence

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

from walker_tui.envs.transition import Episode
from walker_tui.runs.directory import EPISODE_LOG, UPDATE_LOG, RunDirectory


class Table:
    """A CSV of numbers whose first column is the step count."""

    def __init__(self, directory: RunDirectory, name: str) -> None:
        self._directory, self._name = directory, name
        self._has_header = False

    def add(self, row: dict[str, float]) -> None:
        header = "" if self._has_header else ",".join(row) + "\n"
        self._directory.append(
            self._name, f"{header}{','.join(map(_cell, row.values()))}\n".encode()
        )
        self._has_header = True

    def rewind(self, steps: int) -> list[bytes]:
        """Returns the rows that stay."""

        def is_kept(line: bytes) -> bool:
            first = line.partition(b",")[0]
            return not first.isdigit() or int(first) <= steps

        lines = self._directory.keep_lines(self._name, is_kept)
        self._has_header = bool(lines)
        return lines[1:]


def _cell(value: float) -> str:
    return str(value) if isinstance(value, int) else "" if math.isnan(value) else f"{value:.6g}"


class RunLogs:
    def __init__(
        self, directory: RunDirectory, extra_columns: Callable[[float], dict[str, float]]
    ) -> None:
        """`extra_columns` gives the task's, for an episode's length."""
        self._directory, self._extra_columns = directory, extra_columns
        self._episodes, self._updates = Table(directory, EPISODE_LOG), Table(directory, UPDATE_LOG)
        self._events_name = f"events.out.tfevents.{time.time():.6f}"  # read in the order of names
        self._add_event(Event(file_version="brain.Event:2"))
        # TensorBoard takes a run's first start for its beginning, and only later ones as rewinds.
        self._add_event(Event(step=2**62, session_log=SessionLog(status=SessionLog.START)))

    def add_episodes(self, steps: int, first_number: int, episodes: Sequence[Episode]) -> None:
        for number, (score, length) in enumerate(episodes, first_number):
            row = {"steps": steps, "episode": number, "training_return": score, "length": length}
            self._episodes.add(row | self._extra_columns(length))

    def add_update(self, steps: int, values: dict[str, float]) -> None:
        self._updates.add({"steps": steps, **values})
        self.add_scalars(steps, "train", values)

    def add_scalars(self, steps: int, section: str, scalars: dict[str, float]) -> None:
        event = Event(step=steps)
        for name, value in scalars.items():
            if not math.isnan(value):
                event.summary.value.add(tag=f"{section}/{name}", simple_value=value)
        self._add_event(event)

    def _add_event(self, event: Event) -> None:
        # Not TensorBoard's own file writer, whose thread dies for good on a full disk.
        event.wall_time, record = time.time(), io.BytesIO()
        RecordWriter(record).write(event.SerializeToString())
        self._directory.append(self._events_name, record.getvalue())

    def rewind(self, steps: int, recalled: int) -> list[Episode]:
        """Forgets whatever came after `steps`, and returns the `recalled` episodes before."""
        rows = (row.split(b",") for row in self._episodes.rewind(steps)[-recalled:])
        self._updates.rewind(steps)
        self._add_event(Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START)))
        return [Episode(float(score), int(length)) for _, _, score, length, *_ in rows]
