"""A run's records: a CSV row for each episode and each update, and TensorBoard events."""

import io
import math
import time
from collections.abc import Callable, Sequence
from itertools import chain

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

from walker_tui.envs.transition import INFO_PREFIX, Episode
from walker_tui.runs.directory import EPISODE_LOG, UPDATE_LOG
from walker_tui.runs.table import Table
from walker_tui.runs.writer import RunDirectory


class RunLogs:
    def __init__(
        self,
        directory: RunDirectory,
        extra_columns: Callable[[float], dict[str, float]],
        warn: Callable[[str], None],
    ) -> None:
        """`extra_columns` gives the task's, for an episode's length."""
        self._directory, self._extra_columns = directory, extra_columns
        self._episodes = Table(directory, EPISODE_LOG, warn)
        self._updates = Table(directory, UPDATE_LOG, warn)
        self._events_name = f"events.out.tfevents.{time.time():.6f}"  # read in the order of names
        self._add_event(Event(file_version="brain.Event:2"))
        # TensorBoard takes a run's first start for its beginning, and only later ones as rewinds.
        self._add_event(Event(step=2**62, session_log=SessionLog(status=SessionLog.START)))

    def add_episodes(self, steps: int, first_number: int, episodes: Sequence[Episode]) -> None:
        if not episodes:
            return
        scores, lengths, infos = zip(*episodes, strict=True)
        numbers = range(first_number, first_number + len(episodes))
        columns: dict[str, Sequence[float]] = {"steps": [steps] * len(episodes), "episode": numbers}
        columns |= {"training_return": scores, "length": lengths}
        extras = {length: self._extra_columns(length) for length in set(lengths)}
        columns |= {name: [extras[each][name] for each in lengths] for name in extras[lengths[0]]}
        for name in dict.fromkeys(chain.from_iterable(infos)):
            columns[INFO_PREFIX + name] = [each.get(name, math.nan) for each in infos]
        self._episodes.add_many(columns)

    def add_update(self, steps: int, values: dict[str, float]) -> None:
        self._updates.add({"steps": steps, **values})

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
        rows = (row.strip().split(b",") for row in self._episodes.rewind(steps)[-recalled:])
        self._updates.rewind(steps)
        self._add_event(Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START)))
        columns = list(enumerate(self._episodes.columns))
        own = {
            at: name.removeprefix(INFO_PREFIX)
            for at, name in columns
            if name.startswith(INFO_PREFIX)
        }
        return [
            Episode(float(row[2]), int(row[3]), {own[at]: float(row[at]) for at in own if row[at]})
            for row in rows
            if len(row) >= 4 and row[2] and row[3].isdigit()
        ]
