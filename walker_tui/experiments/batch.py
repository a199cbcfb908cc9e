"""Many runs under way, as their view sees them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from threading import Event

from walker_tui.config.request import Request
from walker_tui.config.yaml_text import Setting
from walker_tui.engine.run.summary import Summary
from walker_tui.errors import ClusterError, InputError, Stopped, WalkerError
from walker_tui.experiments.worker import Job, Runner, Watcher
from walker_tui.report import count, figure
from walker_tui.runs.directory import SUMMARY
from walker_tui.runs.snapshot import Snapshot


class Batch:
    def __init__(self, runner: Runner, directory: Path, stopping: Event) -> None:
        self.runner, self.directory, self.stopping = runner, directory, stopping
        self.running: dict[str, Snapshot] = {}  # by directory, within the batch's
        self.news: SimpleQueue[str] = SimpleQueue()
        self._warnings: set[str] = set()

    def run(self, name: str, request: Request, watch: Watcher) -> Summary:
        """Raises `Stopped` if the batch was stopped before the run's end."""

        def look(snapshot: Snapshot) -> bool:
            self.running[name] = snapshot
            for notice in snapshot.notices:
                if notice.is_warning and notice.text not in self._warnings:
                    self._warnings.add(notice.text)
                    self.news.put(f"warning: {name}: {notice.text}")
            return watch(snapshot) or self.stopping.is_set()

        if self.stopping.is_set():
            raise Stopped
        try:
            summary = self.runner.run(Job(request, self.directory / name), look)
        finally:
            self.running.pop(name, None)
        if summary["state"] == "stopped" and self.stopping.is_set():
            raise Stopped
        return summary


def with_seed(request: Request, seed: int) -> Request:
    return replace(request, settings=request.settings | {"seed": Setting(seed, "the seeds")})


def seed_name(seed: int) -> str:
    return f"seed-{seed}"


def outcome_line(summary: Summary) -> str:
    verdict = f", solved in {summary['solved_seconds']:.1f} s" if summary["solved"] else ""
    score = figure(summary["best_score"])
    return f"{summary['state']} at {count(summary['steps'])} steps, stock score {score}{verdict}"


class SeedRuns:
    """One config, over seeds. A seed that fails does not stop the others."""

    def __init__(self, batch: Batch, request: Request, seeds: list[int], folder: str = "") -> None:
        self._batch, self._request, self._folder, self.seeds = batch, request, folder, seeds
        self.snapshots: dict[int, Snapshot] = {}
        self.summaries: dict[int, Summary] = {}
        self.failures: dict[int, WalkerError] = {}

    @property
    def directories(self) -> list[Path]:
        """Of the runs that began."""
        paths = (self._batch.directory / self._folder / seed_name(seed) for seed in self.seeds)
        return [path for path in paths if (path / SUMMARY).is_file()]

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
                self.summaries[seed] = batch.run(name, with_seed(self._request, seed), watch)
                batch.news.put(f"{name}: {outcome_line(self.summaries[seed])}")
        except (InputError, ClusterError):  # every other seed would meet it too
            batch.stopping.set()
            raise
        except WalkerError as error:
            self.failures[seed] = error
            batch.news.put(f"{name} failed: {error}")
