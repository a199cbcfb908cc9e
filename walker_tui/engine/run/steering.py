"""Obeys the user's commands between a session's steps, and shows the run as it then stands."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter

from walker_tui.config.request import checked, flattened, from_values
from walker_tui.engine.run.recorder import Recorder
from walker_tui.engine.run.rollback import Rollback
from walker_tui.engine.run.saver import Saver
from walker_tui.engine.run.state import RunState
from walker_tui.engine.run.time_left import seconds_left
from walker_tui.errors import InputError, Stopped
from walker_tui.plugins import all_algorithms
from walker_tui.runs.commands import Command, Mailbox
from walker_tui.runs.directory import LAST
from walker_tui.runs.snapshot import State

PUBLISH_SECONDS = 0.1
PAUSE_POLL_SECONDS = 0.02


class Steering:
    def __init__(self, run: RunState, recorder: Recorder, saver: Saver, rollback: Rollback) -> None:
        self._run, self._channel, self._recorder = run, run.channel, recorder
        self._mailbox = Mailbox(run.directory.folder, run.channel.warn)
        self._saver, self._rollback = saver, rollback
        self._tunables = ["lr", *(t.key for t in all_algorithms()[run.config.algorithm].tunables)]
        self._is_paused = self._stays_paused = False  # they differ in a test asked for in a pause
        self._published_at = 0.0

    def poll(self, activity: str = "") -> bool:
        """Obeys what has come and sits out a pause. Raises `Stopped` on a stop.

        Returns True, at once, if the user asks for a stock test and none is running.
        """
        run, commands = self._run, self._channel.commands
        while True:
            self._rollback.take_verdict(0.0)  # so that it shows in a test or a pause too
            for command in self._mailbox.take():
                commands.put(command)
            while not commands.empty():
                command = commands.get()
                if command.name == "evaluate" and run.clock.phase != "testing":
                    return True
                self._obey(command)
                self.publish(activity)
                self._recorder.write_files()
            if time.perf_counter() - self._published_at >= PUBLISH_SECONDS:
                self.publish(activity)
            if not self._is_paused:
                return False
            with run.clock.during("paused"):
                time.sleep(PAUSE_POLL_SECONDS)

    @contextmanager
    def pause_lifted(self) -> Iterator[None]:
        self._is_paused = False
        try:
            yield
        finally:
            self._is_paused = self._stays_paused
        self.publish()
        self._recorder.write_files()

    def _obey(self, command: Command) -> None:
        note = self._channel.note
        match command.name:
            case "stop":
                raise Stopped
            case "pause" | "resume":
                self._is_paused = self._stays_paused = command.name == "pause"
            case "save":
                checkpoint = self._saver.checkpoint()  # first, since it refuses spoiled weights
                self._saver.history.keep(for_good=True)
                self._saver.save(checkpoint)
                if not self._recorder.write_error:
                    note(f"Saved {self._run.directory.path / LAST}")
            case "validate":
                if not self._rollback.check_next_update():
                    note("Nothing to validate: no kernels are being checked against torch")
            case "set" if command.key in self._tunables:
                self._tune(command.key, command.value)

    def _tune(self, key: str, value: str) -> None:
        run, before = self._run, self._tunable_values()[key]
        settings = flattened(run.config.model_dump(mode="json")) | {key: value}
        try:
            run.trainer.retune(checked(from_values(settings, "Not changed")))
        except InputError as error:
            self._channel.note(str(error))
            return
        if (now := self._tunable_values()[key]) != before:
            run.add_change(key, before, now)
        self._saver.put_config()
        self._saver.save()

    def _tunable_values(self) -> dict[str, float]:
        return {key: attrgetter(key)(self._run.config) for key in self._tunables}

    def publish(self, activity: str = "", ending: State | None = None) -> None:
        self._published_at = time.perf_counter()
        run, record = self._run, self._run.record
        self._channel.policy = run.trainer.policy()
        self._recorder.publish(
            state=ending or ("paused" if self._is_paused else run.clock.phase),
            activity=activity,
            steps=run.progress.steps,
            step_budget=run.config.steps,
            budget_used=max(run.budget_shares),
            episodes=run.progress.episodes,
            seconds_left=None if ending else seconds_left(run, self._recorder.metrics),
            changes=record.changes,
            tunables=self._tunable_values(),
            scores=run.evaluator.scores,
            best=run.evaluator.best,
            solved=run.evaluator.solved,
            platform=record.platform,
            usage=run.trainer.resources.usage(),
            validation=record.validation,
        )
