"""The run loop: iterate, validate, test, save, and obey commands in between."""

import time
from contextlib import suppress
from dataclasses import asdict, replace

import numpy as np

from walker_tui.cl.device import device_errors
from walker_tui.config.request import checked, from_values
from walker_tui.config.schema import Config
from walker_tui.engine.build import Chain
from walker_tui.engine.control import Control, Summary
from walker_tui.engine.memory import MemoryWatch
from walker_tui.engine.policy import Policy
from walker_tui.engine.progress import Clock, Progress, budget_shares, seconds_left
from walker_tui.engine.recorder import Recorder
from walker_tui.engine.referee import TEST_EPISODES, Referee
from walker_tui.engine.resume import SHAPES_THE_ENVS, Resumption
from walker_tui.engine.summary import summarise
from walker_tui.engine.trainer import Trainer
from walker_tui.engine.validator import LiveValidator
from walker_tui.errors import BackendFault, DeviceError, InputError, Stopped, WalkerError
from walker_tui.report import score_text
from walker_tui.runs.checkpoint import Checkpoint
from walker_tui.runs.commands import Command, take_commands
from walker_tui.runs.directory import BEST, LAST, SUMMARY, RunDirectory
from walker_tui.runs.files import to_json
from walker_tui.runs.snapshot import State, Validation

PUBLISH_SECONDS = 0.1
PAUSE_POLL_SECONDS = 0.02
SAVE_SECONDS = 2.0
UPKEEP_SHARE = 0.04  # of the time, at most, for copies and for saves: a replay buffer is large


class Session:
    def __init__(
        self,
        control: Control,
        clock: Clock,
        chain: Chain,
        trainer: Trainer,
        referee: Referee,
        directory: RunDirectory,
        validator: LiveValidator | None,
    ) -> None:
        self._control, self._clock, self._chain, self._trainer = control, clock, chain, trainer
        self._directory, self._validator = directory, validator
        self._recipe = referee.recipe
        self._recorder = Recorder(control, clock, directory, self._config)
        self._referee = referee
        self._memory = MemoryWatch()
        self._progress = Progress()
        self._is_paused = self._stays_paused = False  # they differ in a test asked for in a pause
        self._activity = ""
        self._published_at = self._save_at = self._copy_at = self._copy_seconds = 0.0
        if control.resumption:
            self._resume(control.resumption)
        self._trusted = self._on_trial = self._checkpoint()

    @property
    def _config(self) -> Config:
        return self._trainer.config

    def _resume(self, resumption: Resumption) -> None:
        checkpoint, changes = resumption.checkpoint, resumption.changes(self._config)
        self._trainer.load(checkpoint.tensors, with_envs=changes.keys().isdisjoint(SHAPES_THE_ENVS))
        self._progress = Progress(**checkpoint.progress["counts"])
        self._referee.scores = resumption.stock_scores(self._directory.path, self._control.warn)
        if resumption.trouble:
            self._control.warn(f"{resumption.trouble}; the checkpoint before it is used")
        self._recorder.resume(self._progress.steps)
        take_commands(self._directory.path)  # they were meant for the last trainer
        self._control.note(f"Resuming {resumption.path} at step {self._progress.steps:,}")
        for key, (before, now) in changes.items():
            self._control.note(f"{key} changed from {before} to {now}")
        if not self._has_work():
            self._control.note(
                "A stop rule is already met. To train further, raise it, as with --steps"
            )

    def run(self) -> Summary:
        self._directory.put(LAST, self._trusted.to_bytes())  # first: with it, a run can resume
        self._directory.put_config(self._config.model_dump(mode="json"))
        referee = self._referee
        self._control.publish(
            run_dir=str(self._directory.path),
            solved_score=referee.solved_score,
            has_laser=self._recipe.laser is not None,
        )
        self._control.note(
            f"Training {self._config.env} with the {self._trainer.equipment.platform}"
        )
        self._recorder.flush()
        try:
            with self._clock.during("training"):
                ending = self._train_along_chain()
        except WalkerError as error:
            self._control.warn(f"Training failed: {error}")
            self._roll_back()
            self._finish("failed")
            raise WalkerError(f"{error}; resume from {self._directory.path / LAST}") from error
        return self._finish(ending)

    def _train_along_chain(self) -> State:
        while True:
            try:
                with device_errors():
                    ending: State = "stopped"
                    with suppress(Stopped):
                        self._train()
                        ending = "finished"
                    self._save(self._checkpoint())
                return ending
            except (BackendFault, DeviceError) as fault:
                self._fall_back(fault)

    def _train(self) -> None:
        referee, favourite = self._referee, None
        self._attend()
        while self._has_work():
            iteration = self._trainer.iterate(self._progress.updates, self._shares()[0])
            self._progress = self._progress.after(iteration)
            self._recorder.add_iteration(self._progress, iteration, self._shares()[0])
            self._validate()
            if time.monotonic() >= self._save_at:
                self._save(self._checkpoint())
                if warning := self._memory.new_warning(self._control.snapshot.history):
                    self._trainer.equipment.drop_caches()
                    self._control.warn(warning)

            latest_return = self._recorder.latest_return
            if referee.may_meet_goal(self._trainer, self._progress.steps, latest_return):
                self._test(referee.goal)
            elif referee.routine_is_due:
                self._test(referee.best.mean if referee.best else None)
            if referee.is_new_favourite(self._trainer, self._progress.steps, self._shares()[0]):
                favourite = self._checkpoint()
            self._attend()

        while self._validator and self._validator.is_busy:
            self._attend("waiting for torch's verdict")
            self._take_verdict(PUBLISH_SECONDS)
        finalist = favourite or self._checkpoint()
        tested_steps = [score.steps for score in referee.scores]
        if not self._has_met_until and finalist.progress["counts"]["steps"] not in tested_steps:
            self._test(None, finalist)

    @property
    def _has_met_until(self) -> bool:
        return self._config.until is not None and self._referee.goal_is_met

    def _has_work(self) -> bool:
        return max(self._shares()) < 1.0 and not self._has_met_until

    def _shares(self) -> list[float]:
        return budget_shares(self._config, self._progress, self._clock.active_seconds)

    @property
    def _is_validated(self) -> bool:
        return bool(
            self._trainer.equipment.needs_validation
            and self._validator
            and self._validator.is_alive
        )

    def _validate(self) -> None:
        self._take_verdict(0.0)
        if not self._is_validated:
            if time.monotonic() >= self._copy_at:
                self._trusted = self._checkpoint()
                self._copy_at = time.monotonic() + self._copy_seconds / UPKEEP_SHARE
        elif self._validator and self._validator.start_if_due(self._trainer):
            self._on_trial = self._checkpoint()

    def _take_verdict(self, seconds: float) -> None:
        if self._validator and self._validator.passes_within(seconds):
            self._trusted = self._on_trial

    def _fall_back(self, fault: WalkerError) -> None:
        failed = self._trainer
        if self._validator and failed.equipment.needs_validation:
            self._validator.give_up()
        self._roll_back()
        cause = f"the {failed.equipment.platform.backend} backend failed: {fault}"
        successor = self._chain.after(failed)
        if successor is None:
            raise WalkerError(f"{cause}, and compute_chain has no other") from fault
        successor.load(self._trusted.tensors)
        self._trainer = successor
        self._control.warn(
            f"Continuing on {successor.equipment.platform.backend} from step "
            f"{self._progress.steps:,}, the last validated state, because {cause}"
        )

    def _roll_back(self) -> None:
        self._progress = Progress(**self._trusted.progress["counts"])
        self._save(self._trusted)
        self._recorder.rewind(self._progress.steps)

    def _test(self, bar: float | None, earlier: Checkpoint | None = None) -> None:
        def attend(played: int) -> None:
            self._attend(f"stock episode {played + 1} of {TEST_EPISODES}")

        self._save(present := self._checkpoint())
        referee, tested = self._referee, earlier or present
        steps = tested.progress["counts"]["steps"]
        policy = Policy.from_tensors(tested.tensors, self._config, self._recipe)
        score = referee.test(self._trainer, policy, steps, bar, attend)
        if score is None:
            self._control.note(f"Stock test at step {steps:,} abandoned: {bar:.0f} is out of reach")
            return
        self._recorder.add_score(score)
        verdict = ", solved" if score is referee.solved else ""
        self._control.note(
            f"Stock score {score_text(score.mean, self._config.env)} at step {steps:,}{verdict}"
        )
        if score is referee.best:
            progress = self._checkpoint().progress | {"counts": tested.progress["counts"]}
            self._directory.put(BEST, replace(tested, progress=progress).to_bytes())
        self._save(self._checkpoint())

    def _attend(self, activity: str = "") -> None:
        """Obeys the commands that have come, sits out a pause, and keeps the snapshot fresh."""
        while True:
            self._activity, queue = activity, self._control.commands
            for command in take_commands(self._directory.path):
                queue.put(command)
            while not queue.empty():
                self._obey(queue.get())
                self._publish()
                self._recorder.write_files()
            if time.monotonic() - self._published_at >= PUBLISH_SECONDS:
                self._publish()
            if not self._is_paused:
                return
            with self._clock.during("paused"):
                time.sleep(PAUSE_POLL_SECONDS)

    def _obey(self, command: Command) -> None:
        match command.name:
            case "stop":
                raise Stopped
            case "pause" | "resume":
                self._is_paused = self._stays_paused = command.name == "pause"
            case "save":
                self._save(self._checkpoint())
                if not self._recorder.write_error:
                    self._control.note(f"Saved {self._directory.path / LAST}")
            case "evaluate" if self._clock.phase != "testing":
                self._is_paused = False
                self._test(None)
                self._is_paused = self._stays_paused
            case "validate" if self._validator and self._is_validated:
                self._validator.check_next_update()
            case "validate":
                self._control.note(
                    "Nothing to validate: no kernels are being checked against torch"
                )
            case "set" if command.key in self._trainer.tunables:
                self._tune(command.key, command.value)

    def _tune(self, key: str, value: str) -> None:
        before = self._config.model_dump(mode="json")
        try:
            self._trainer.config = checked(from_values(before | {key: value}, "Not changed"))
        except InputError as error:
            self._control.note(str(error))
            return
        self._directory.put_config(self._config.model_dump(mode="json"))
        self._save(self._checkpoint())
        change = f"from {before[key]:g} to {getattr(self._config, key):g}"
        self._control.note(f"{key} changed {change} at step {self._progress.steps:,}")

    def _checkpoint(self) -> Checkpoint:
        progress = {
            "counts": asdict(self._progress),
            "seconds": self._clock.phases(),
            "stock_scores": [asdict(score) for score in self._referee.scores],
        }
        started, state = time.monotonic(), self._trainer.state()
        if spoiled := [name for name, tensor in state.items() if not np.isfinite(tensor).all()]:
            raise BackendFault(f"{spoiled[0]} is not finite")
        self._copy_seconds = time.monotonic() - started
        return Checkpoint(state, self._config.model_dump(mode="json"), progress)

    def _save(self, checkpoint: Checkpoint) -> None:
        started = time.monotonic()
        self._directory.put(LAST, checkpoint.to_bytes())
        self._recorder.flush()
        seconds = time.monotonic() - started
        self._save_at = started + max(SAVE_SECONDS, (self._copy_seconds + seconds) / UPKEEP_SHARE)
        self._recorder.add_seconds("saving", seconds)

    def _publish(self, ending: State | None = None) -> None:
        self._published_at = time.monotonic()
        self._control.policy = self._trainer.policy()
        config, seconds = self._config, self._clock.active_seconds
        rate = self._recorder.metrics.get("steps_per_second")
        self._recorder.publish(
            state=ending or ("paused" if self._is_paused else self._clock.phase),
            activity="" if ending else self._activity,
            steps=self._progress.steps,
            step_budget=config.steps,
            budget_used=max(self._shares()),
            episodes=self._progress.episodes,
            seconds_left=None if ending else seconds_left(config, self._progress, seconds, rate),
            tunables={key: getattr(config, key) for key in self._trainer.tunables},
            scores=self._referee.scores,
            best=self._referee.best,
            solved=self._referee.solved,
            platform=self._trainer.equipment.platform,
            usage=self._trainer.equipment.usage(),
            validation=self._validation(),
        )

    def _validation(self) -> Validation:
        status = self._validator.status if self._validator else Validation()
        never_used = status.state == "waiting" and not self._trainer.equipment.needs_validation
        return Validation() if never_used else status

    def _finish(self, state: State) -> Summary:
        self._control.note(f"Run {state} at step {self._progress.steps:,}")
        self._publish(state)
        self._recorder.write_files()
        summary = summarise(self._control.snapshot, self._clock, self._config.until)
        self._directory.put(SUMMARY, f"{to_json(summary, indent=2)}\n".encode())
        self._recorder.flush()
        if error := self._recorder.write_error:
            raise WalkerError(
                f"the end of the run is not saved: {self._directory.path}: {error.strerror}"
            )
        return summary
