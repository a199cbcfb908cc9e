"""Tells the world what a session does: the logs, the snapshot and live_stats.json."""

import math
import time
from collections import deque
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from walker_tui.config.schema import Config
from walker_tui.engine.clock import Clock
from walker_tui.engine.run.channel import Channel
from walker_tui.engine.run.cpu_meter import CpuMeter
from walker_tui.engine.run.diagnosis import StallDetector
from walker_tui.engine.run.history import History
from walker_tui.engine.run.info_means import InfoMeans
from walker_tui.engine.run.progress import Progress
from walker_tui.engine.training.trainer import Iteration
from walker_tui.envs.transition import Episode
from walker_tui.host.output import Transcript
from walker_tui.plugins import task_for
from walker_tui.runs.directory import LIVE_STATS, TEXT_LOG
from walker_tui.runs.files import write_atomically
from walker_tui.runs.logs import RunLogs
from walker_tui.runs.progress_record import without_pauses
from walker_tui.runs.snapshot import Snapshot, StockScore
from walker_tui.runs.writer import RunDirectory

RECENT_EPISODES = 100
LATEST_EPISODES = 20
RATE_SECONDS = 2.0
FILE_SECONDS = 0.5
WORK = ("collecting", "learning", "saving")


class Recorder:
    def __init__(
        self,
        channel: Channel,
        clock: Clock,
        directory: RunDirectory,
        config: Config,
        transcript: Transcript,
    ) -> None:
        self._transcript = transcript
        self._channel, self._clock, self._directory = channel, clock, directory
        self._task = task_for(config.env)
        self._task_columns = partial(self._task.log_columns, config.recipe())
        self._logs = RunLogs(directory, self._task_columns, channel.warn)
        self._stats_copy = config.dashboard.stats_path
        self._history, self._infos = History(), InfoMeans(channel.warn)
        self._recent: deque[Episode] = deque(maxlen=RECENT_EPISODES)
        self._marks: deque[tuple[float, int]] = deque([(0.0, 0)])  # training seconds, steps
        self._process = psutil.Process()
        self._cpu = CpuMeter()
        self._process_bytes = self._process.memory_info().rss
        self._stalls = StallDetector()
        self._phase_seconds = dict.fromkeys(WORK, 0.0)
        self._written_at = 0.0
        self.write_error: OSError | None = None
        self.metrics: dict[str, float] = {}

    @property
    def latest_return(self) -> float:
        """Quicker to rise than the training return, where an update ends few episodes."""
        latest = [episode.score for episode in self._recent][-LATEST_EPISODES:]
        return sum(latest) / len(latest) if latest else math.nan

    def resume(self, steps: int, earlier: Snapshot | None) -> None:
        if earlier:
            self._history.load(earlier.history)
            self._phase_seconds |= {n: s for n, s in earlier.phase_seconds.items() if n in WORK}
            self.metrics = earlier.metrics
            self._infos.resume(earlier.metrics)
        self.rewind(steps)

    def add_iterations(
        self, progress: Progress, iterations: Sequence[Iteration], budget_used: float
    ) -> None:
        """They began at `progress`, and have just ended together."""
        # One reading: a delay between two would date these rows after the next ones.
        phases = self._clock.phases()
        now = phases["training"]
        worked, steps = now - self._marks[-1][0], sum(each.steps for each in iterations)
        self._marks.append((now, progress.steps + steps))
        while now - self._marks[1][0] > RATE_SECONDS:
            self._marks.popleft()
        then, steps_then = self._marks[0]
        rate = (progress.steps + steps - steps_then) / (now - then)

        seconds = without_pauses(phases) - worked
        for iteration in iterations:
            progress, seconds = progress.after(iteration), seconds + worked / len(iterations)
            self._add_row(progress, iteration, seconds, rate)
        self._logs.add_scalars(progress.steps, "train", self.metrics)
        # A trainer's own clock runs on while the process is suspended.
        self.add_seconds("collecting", min(sum(i.collecting_seconds for i in iterations), worked))
        self.add_seconds("learning", min(sum(i.learning_seconds for i in iterations), worked))

        before = self._channel.snapshot
        stall = self._stalls.diagnose(
            self.metrics["training_return"], len(self._recent), progress.steps, budget_used
        )
        may_level_off = before.solved is not None or self._task.may_level_off
        diagnosis = iterations[-1].diagnosis or ("" if may_level_off else stall)
        if diagnosis != before.diagnosis:
            self._channel.publish(diagnosis=diagnosis)
            if diagnosis:
                self._channel.note(diagnosis)

    def _add_row(
        self, progress: Progress, iteration: Iteration, seconds: float, steps_per_second: float
    ) -> None:
        episodes = self._infos.admitted(iteration.episodes)
        self._recent.extend(episodes)
        scores, lengths, _ = zip(*self._recent or [(math.nan, math.nan, {})], strict=True)
        mean = sum(scores) / len(scores)
        self.metrics = {
            "update": progress.updates,
            "seconds": seconds,
            "steps_per_second": steps_per_second,
            "training_return": mean,
            "training_return_std": math.dist(scores, [mean] * len(scores)) / len(scores) ** 0.5,
            "episode_length": sum(lengths) / len(lengths),
            **iteration.metrics,
            "process_mb": self._process_bytes / 1e6,
        }
        self.metrics |= self._task_columns(self.metrics["episode_length"])
        self.metrics |= self._infos.metrics(self._recent)
        self._history.add({"steps": progress.steps, **self.metrics})
        self._logs.add_update(progress.steps, self.metrics)
        first_number = progress.episodes - len(episodes) + 1
        self._logs.add_episodes(progress.steps, first_number, episodes)

    def add_seconds(self, work: str, seconds: float) -> None:
        self._phase_seconds[work] += seconds

    def add_score(self, score: StockScore) -> None:
        self._logs.add_scalars(score.steps, "test", {"stock_score": score.mean})

    def rewind(self, steps: int) -> None:
        episodes = self._logs.rewind(steps, RECENT_EPISODES)
        self._history.rewind(steps)
        self._recent = deque(episodes, RECENT_EPISODES)
        self._marks = deque([(self._clock.seconds("training"), steps)])

    def publish(self, **state: Any) -> None:
        clock = {str(phase): seconds for phase, seconds in self._clock.phases().items()}
        training = clock.pop("training")
        upkeep = max(0.0, training - sum(self._phase_seconds.values()))
        self._channel.publish(
            run_dir=str(self._directory.path),
            seconds=self._clock.active_seconds,
            seconds_at=time.time(),
            train_seconds=training,
            phase_seconds={**self._phase_seconds, "checks and logs": upkeep, **clock},
            metrics=self.metrics,
            history=self._history.series,
            **state,
        )
        if time.perf_counter() - self._written_at >= FILE_SECONDS:
            self.write_files()

    def flush(self) -> bool:
        """False if it failed. A full disk does not end training: what is unwritten just waits."""
        try:
            self._directory.flush()
        except OSError as error:
            if not self.write_error:
                self._channel.warn(
                    f"Cannot write to {self._directory.path} ({error.strerror}); still trying"
                )
            self.write_error = error
        else:
            if self.write_error:
                self._channel.note("Writing works again, and nothing was lost")
            self.write_error = None
        return self.write_error is None

    def _copy_stats(self, stats: bytes) -> None:
        if not self._stats_copy:
            return
        path = Path(self._stats_copy)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, stats, durable=False)
        except OSError as error:
            self._stats_copy = None
            self._channel.warn(f"The stats are no longer copied to {path}: {error.strerror}")

    def write_files(self) -> None:
        self._written_at = time.perf_counter()
        self._process_bytes = self._process.memory_info().rss
        self._channel.publish(process_bytes=self._process_bytes, cpu_percent=self._cpu.percent())
        self.take_transcript()
        snapshot = self._channel.snapshot
        self._directory.put(LIVE_STATS, stats := snapshot.to_json())
        self._copy_stats(stats)
        for notice in snapshot.notices_after(self._channel.logged_notices):
            self._log(notice.time, "WARNING" if notice.is_warning else "INFO", [notice.text])
            self._channel.logged_notices = notice.number
        self.flush()

    def take_transcript(self) -> None:
        lines, warnings = self._transcript.lines, self._transcript.warnings
        if lines:
            self._log(time.time(), "OUTPUT", [lines.popleft() for _ in range(len(lines))])
        while warnings:
            self._channel.warn(warnings.popleft())

    def _log(self, when: float, level: str, lines: list[str]) -> None:
        stamp = datetime.fromtimestamp(when).isoformat(" ", "seconds")
        text = "".join(f"{stamp} {level} {line}\n" for line in lines)
        self._directory.append(TEXT_LOG, text.encode(errors="backslashreplace"))
