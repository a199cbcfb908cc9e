"""Many runs under way, as their view sees them."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Event
from typing import NamedTuple

from walker_tui.config.request import Request
from walker_tui.engine.run.resume import open_resumption
from walker_tui.engine.run.summary import Summary
from walker_tui.errors import ChildError, ClusterError, InputError, Stopped, WalkerError
from walker_tui.experiments.seed_folder import has_begun, seed_name
from walker_tui.experiments.worker import Job, Runner, Watcher
from walker_tui.report import count, score_text
from walker_tui.runs.directory import RUN_FILES, SUMMARY
from walker_tui.runs.folder import Folder
from walker_tui.runs.snapshot import Snapshot

RESTARTS = 2  # of a run whose process is killed; more would hardly help one that is too large


class News(NamedTuple):
    text: str
    is_lasting: bool = False  # it is printed even above a live view


class Batch:
    """A run that has begun keeps its own config, with only the batch's `changes` on top."""

    def __init__(self, runner: Runner, folder: Folder, stopping: Event, changes: Request) -> None:
        self.runner, self.stopping = runner, stopping
        self._folder, self._changes = folder, changes
        self.running: dict[str, Snapshot] = {}  # by directory, within the batch's
        self.news: SimpleQueue[News] = SimpleQueue()
        self._warnings: set[str] = set()

    @property
    def directory(self) -> Path:
        """Where it is now: the user may rename it at any time."""
        return self._folder.path

    def warn(self, text: str, name: str = "") -> None:
        """Once, however many runs say it."""
        if text not in self._warnings:
            self._warnings.add(text)
            self.news.put(News(": ".join(filter(None, ["warning", name, text])), True))

    def tell_remarks(self, request: Request) -> None:
        """Once for the batch, though each of its runs has them in its own log."""
        for text, is_warning in request.remarks():
            if is_warning:
                self.warn(text)
            else:
                self.news.put(News(text, True))

    def run(self, name: str, request: Request, watch: Watcher) -> Summary:
        """`request` is for a run that has not begun. Raises `Stopped` if the batch was stopped."""
        for _ in range(RESTARTS):
            try:
                return self._run_once(name, request, watch)
            except ChildError as death:
                if not self.stopping.is_set():
                    self.news.put(
                        News(f"warning: {name} goes on from its last save: {death}", True)
                    )
        return self._run_once(name, request, watch)

    def _run_once(self, name: str, request: Request, watch: Watcher) -> Summary:
        def look(snapshot: Snapshot) -> bool:
            self.running[name] = snapshot
            for notice in snapshot.notices:
                if notice.is_warning:
                    self.warn(notice.text, name)
            return watch(snapshot) or self.stopping.is_set()

        if self.stopping.is_set():
            raise Stopped
        try:
            summary = self.runner.run(self._job(name, request), look)
        finally:
            self.running.pop(name, None)
        if summary["state"] == "stopped" and self.stopping.is_set():
            raise Stopped
        return summary

    def _job(self, name: str, request: Request) -> Job:
        run = self.directory / name
        if has_begun(run):
            try:
                resumption = open_resumption(run, self._changes.user_code)
                if work := resumption.work_in_the_way():
                    raise InputError(f"{run} holds {work}, which going on would replace")
            except InputError as error:  # of this run alone
                raise WalkerError(f"{error}; move {run} away, and it begins again") from error
            return Job(resumption.request(self._changes), run)
        if (run / SUMMARY).exists():
            raise WalkerError(f"{run} has lost its checkpoints; move it away, and it begins again")
        if any((run / file).exists() for file in RUN_FILES):  # it never came to its first save
            run.rename(run.with_name(f"unsaved-{run.name}-{time.time_ns()}"))
        run.mkdir(parents=True, exist_ok=True)
        return Job(request, run)


def same_env(request: Request) -> Request:
    """No change, but an env that imports a module has to be named again."""
    env = {key: each for key, each in request.settings.items() if key == "env"}
    return Request(env, code=request.user_code)


def outcome_line(summary: Summary) -> str:
    verdict = f", solved in {summary['solved_seconds']:.1f} s" if summary["solved"] else ""
    score = score_text(summary["best_score"], summary["env"], summary["until"])
    return f"{summary['state']} at {count(summary['steps'])} steps, stock score {score}{verdict}"


class SeedRuns:
    """A run for each seed. A seed that fails does not stop the others."""

    def __init__(
        self, batch: Batch, request: Callable[[int], Request], seeds: list[int], folder: str = ""
    ) -> None:
        self._batch, self._request, self._folder, self.seeds = batch, request, folder, seeds
        self.snapshots: dict[int, Snapshot] = {}
        self.summaries: dict[int, Summary] = {}
        self.failures: dict[int, WalkerError] = {}

    @property
    def directories(self) -> list[Path]:
        """Of the runs that began."""
        folder = self._batch.directory / self._folder
        return [*filter(has_begun, (folder / seed_name(seed) for seed in self.seeds))]

    def run(self) -> None:
        with ThreadPoolExecutor(self._batch.runner.slots, "seed") as threads:
            list(threads.map(self._train, self.seeds))

    def _train(self, seed: int) -> None:
        def watch(snapshot: Snapshot) -> bool:
            self.snapshots[seed] = snapshot
            return False

        batch, name = self._batch, str(Path(self._folder, seed_name(seed)))
        try:
            with suppress(Stopped):
                self.summaries[seed] = batch.run(name, self._request(seed), watch)
                batch.news.put(News(f"{name}: {outcome_line(self.summaries[seed])}"))
        except (InputError, ClusterError, OSError):  # every other seed would meet it too
            batch.stopping.set()
            raise
        except WalkerError as error:
            self.failures[seed] = error
            batch.news.put(News(f"{name} failed: {error}", True))
