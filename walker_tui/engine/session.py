"""The run loop: iterate, validate, test, save, and obey commands in between."""

import math
import time
from contextlib import suppress
from dataclasses import asdict
from queue import Empty

from walker_tui.engine.build import Chain
from walker_tui.engine.control import Command, Control, Summary
from walker_tui.engine.progress import Clock, Progress, budget_shares
from walker_tui.engine.recorder import Recorder
from walker_tui.engine.referee import TEST_EPISODES, Referee
from walker_tui.engine.summary import summarise
from walker_tui.engine.trainer import Trainer
from walker_tui.engine.validator import LiveValidator
from walker_tui.envs.gymnasium_envs import EnvFacts
from walker_tui.errors import BackendFault, WalkerError
from walker_tui.runs.checkpoint import Checkpoint
from walker_tui.runs.directory import BEST, LAST, RunDirectory
from walker_tui.runs.snapshot import State, Validation

PUBLISH_SECONDS = 0.1
SAVE_SECONDS = 4.0


class _Stop(Exception):
    """The user asked to stop."""


class Session:
    def __init__(
        self,
        control: Control,
        clock: Clock,
        chain: Chain,
        trainer: Trainer,
        facts: EnvFacts,
        directory: RunDirectory,
        validator: LiveValidator | None,
    ) -> None:
        self._control, self._clock, self._chain, self._trainer = control, clock, chain, trainer
        self._directory, self._validator, self._config = directory, validator, trainer.config
        self._recorder = Recorder(control, clock, directory)
        self._referee = Referee(clock, facts.solved_score, self._config.until)
        self._progress = Progress()
        self._trusted = self._on_trial = self._checkpoint()
        self._tested_steps: int | None = None
        self._activity = ""
        self._published_at = self._saved_at = 0.0

    def run(self) -> Summary:
        self._directory.write_config(self._config.model_dump(mode="json"))
        self._control.publish(run_dir=str(self._directory.path), goal=self._referee.goal)
        self._control.note(f"Training {self._config.env} with the {self._trainer.platform}")
        self._save(self._trusted)
        try:
            with self._clock.during("training"):
                self._train_along_chain()
        except _Stop:
            self._save(self._checkpoint())
            return self._finish("stopped")
        except WalkerError as error:
            self._control.warn(f"Training failed: {error}")
            self._roll_back()
            self._finish("failed")
            raise WalkerError(f"{error}; saved {self._directory.path / LAST}") from error
        self._save(self._checkpoint())
        return self._finish("finished")

    def _train_along_chain(self) -> None:
        while True:
            try:
                return self._train()
            except BackendFault as fault:
                self._fall_back(fault)

    def _train(self) -> None:
        referee, stops_at_goal = self._referee, self._config.until is not None
        while max(self._shares()) < 1.0 and not (stops_at_goal and referee.goal_is_met):
            self._attend()
            iteration = self._trainer.iterate(self._progress.updates, self._shares()[0])
            self._progress = self._progress.after(iteration)
            self._recorder.add_iteration(self._progress, iteration)
            self._validate()
            if time.monotonic() - self._saved_at >= SAVE_SECONDS:
                self._save(self._checkpoint())

            training_return = self._recorder.metrics["training_return"]
            if referee.may_meet_goal(self._trainer, self._progress.steps, training_return):
                self._test(referee.goal)
            elif referee.routine_is_due:
                self._test(referee.best.mean if referee.best else None)

        while self._validator and self._validator.is_busy:
            self._attend("waiting for torch's verdict")
            self._take_verdict(PUBLISH_SECONDS)
        if self._tested_steps != self._progress.steps:
            self._test(None)

    def _shares(self) -> list[float]:
        return budget_shares(self._config, self._progress, self._clock.active_seconds)

    def _validate(self) -> None:
        self._take_verdict(0.0)
        if not (self._trainer.needs_validation and self._validator and self._validator.is_alive):
            self._trusted = self._checkpoint()
        elif self._validator.start_if_due(self._trainer):
            self._on_trial = self._checkpoint()

    def _take_verdict(self, seconds: float) -> None:
        if self._validator and self._validator.passes_within(seconds):
            self._trusted = self._on_trial

    def _fall_back(self, fault: BackendFault) -> None:
        failed = self._trainer
        if self._validator and failed.needs_validation:
            self._validator.give_up()
        self._roll_back()
        cause = f"the {failed.platform.backend} backend failed: {fault}"
        successor = self._chain.after(failed)
        if successor is None:
            raise WalkerError(f"{cause}, and compute_chain has no other") from fault
        successor.load(self._trusted.tensors)
        self._trainer, self._tested_steps = successor, None
        self._control.warn(
            f"Continuing on {successor.platform.backend} from step {self._progress.steps:,}, "
            f"the last validated state, because {cause}"
        )

    def _roll_back(self) -> None:
        self._progress = Progress(**self._trusted.progress["counts"])
        self._recorder.rewind(self._progress.steps)
        self._save(self._trusted)

    def _test(self, bar: float | None) -> None:
        def attend(played: int) -> None:
            self._attend(f"stock episode {played + 1} of {TEST_EPISODES}")

        referee, steps = self._referee, self._progress.steps
        score = referee.test(self._trainer, steps, bar, attend)
        if score is None:
            self._control.note(
                f"Stock test at step {steps:,} abandoned: it could not reach {bar:.0f}"
            )
            return
        self._tested_steps = steps
        self._recorder.add_score(score)
        verdict = ", solved" if score is referee.solved else ""
        self._control.note(f"Stock score {score.mean:.1f} at step {steps:,}{verdict}")
        if score is referee.best:
            self._directory.write_checkpoint(BEST, self._checkpoint())

    def _attend(self, activity: str = "") -> None:
        """Obeys the commands that have come, and keeps the snapshot fresh."""
        self._activity = activity
        while not self._control.commands.empty():
            self._obey(self._control.commands.get())
        if time.monotonic() - self._published_at >= PUBLISH_SECONDS:
            self._publish()

    def _obey(self, command: Command) -> None:
        if command == "stop":
            raise _Stop
        if command == "save":
            self._save(self._checkpoint())
            self._control.note(f"Saved {self._directory.path / LAST}")
        if command == "pause" and self._clock.phase != "paused":
            self._pause()
        self._publish()

    def _pause(self) -> None:
        with self._clock.during("paused"):
            command = None
            while command != "resume":
                self._publish()
                with suppress(Empty):
                    command = self._control.commands.get(timeout=1.0)
                    if command != "resume":
                        self._obey(command)

    def _checkpoint(self) -> Checkpoint:
        progress = {
            "counts": asdict(self._progress),
            "seconds": self._clock.active_seconds,
            "train_seconds": self._clock.seconds("training"),
            "stock_scores": [asdict(score) for score in self._referee.scores],
        }
        return Checkpoint(self._trainer.state(), self._config.model_dump(mode="json"), progress)

    def _save(self, checkpoint: Checkpoint) -> None:
        self._directory.write_checkpoint(LAST, checkpoint)
        self._saved_at = time.monotonic()

    def _publish(self, state: State | None = None) -> None:
        self._published_at = time.monotonic()
        self._recorder.publish(
            state=state or self._clock.phase,
            activity="" if state else self._activity,
            steps=self._progress.steps,
            step_budget=self._config.steps,
            budget_used=max(self._shares()),
            episodes=self._progress.episodes,
            seconds=self._clock.active_seconds,
            train_seconds=self._clock.seconds("training"),
            seconds_left=None if state else self._seconds_left(),
            scores=self._referee.scores,
            best=self._referee.best,
            solved=self._referee.solved,
            platform=self._trainer.platform,
            usage=self._trainer.usage(),
            validation=self._validation(),
        )

    def _seconds_left(self) -> float | None:
        config, rate = self._config, self._recorder.metrics.get("steps_per_second")
        by_steps = (
            (config.steps - self._progress.steps) / rate if config.steps and rate else math.inf
        )
        by_clock = 60 * config.minutes - self._clock.active_seconds if config.minutes else math.inf
        return None if min(by_steps, by_clock) == math.inf else max(0.0, min(by_steps, by_clock))

    def _validation(self) -> Validation:
        status = self._validator.status if self._validator else Validation()
        never_used = status.state == "waiting" and not self._trainer.needs_validation
        return Validation() if never_used else status

    def _finish(self, state: State) -> Summary:
        self._control.note(f"Run {state} at step {self._progress.steps:,}")
        self._publish(state)
        self._recorder.write_files()
        summary = summarise(self._control.snapshot, self._clock, self._config.until)
        self._directory.write_summary(summary)
        return summary

    def close(self) -> None:
        self._referee.close()
        self._recorder.close()
