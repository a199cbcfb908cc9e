"""Keeps the last state that can be trusted, and returns to it when a backend fails."""

import time

from walker_tui.engine.run.progress import Progress
from walker_tui.engine.run.recorder import Recorder
from walker_tui.engine.run.saver import Saver
from walker_tui.engine.run.state import RunState
from walker_tui.engine.training.backends import BackendChain
from walker_tui.engine.validation.validator import LiveValidator
from walker_tui.errors import WalkerError
from walker_tui.runs.snapshot import Validation


class Rollback:
    def __init__(
        self, run: RunState, saver: Saver, recorder: Recorder, validator: LiveValidator | None
    ) -> None:
        self._run, self._saver, self._recorder, self._validator = run, saver, recorder, validator
        self.trusted = self._being_checked = saver.checkpoint()
        self._copy_at = 0.0

    @property
    def _active_validator(self) -> LiveValidator | None:
        validator, needs_one = self._validator, self._run.trainer.resources.needs_validation
        return validator if needs_one and validator and validator.is_alive else None

    @property
    def status(self) -> Validation:
        status = self._validator.status if self._validator else Validation()
        never_used = status.state == "waiting" and not self._run.trainer.resources.needs_validation
        return Validation() if never_used else status

    @property
    def awaits_verdict(self) -> bool:
        return self._validator is not None and self._validator.is_busy

    def after_update(self) -> None:
        """Starts a check if one is due. Without a validator, any finite state is trusted."""
        self.take_verdict(0.0)
        if validator := self._active_validator:
            if validator.start_if_due(self._run.trainer):
                self._being_checked = self._saver.checkpoint()
        elif time.perf_counter() >= self._copy_at:
            self.trusted = self._saver.checkpoint()
            self._copy_at = time.perf_counter() + self._saver.seconds_between_copies

    def take_verdict(self, seconds: float) -> None:
        if self._validator and self._validator.passes_within(seconds):
            self.trusted = self._being_checked

    def check_next_update(self) -> bool:
        """False if nothing is being validated."""
        if validator := self._active_validator:
            validator.check_next_update()
        return validator is not None

    def roll_back(self) -> None:
        """In the run's directory and its counts. The trainer is left as it is."""
        self._run.progress = Progress(**self.trusted.progress["counts"])
        self._saver.save(self.trusted)
        self._recorder.rewind(self._run.progress.steps)

    def fall_back(self, chain: BackendChain, fault: WalkerError) -> str:
        """Goes on from the trusted state with the next backend, and returns words for the user."""
        failed = self._run.trainer
        if self._validator and failed.resources.needs_validation:
            self._validator.give_up()
        self.roll_back()
        cause = f"the {failed.resources.backend} backend failed: {fault}"
        successor = chain.after(failed)
        if successor is None:
            raise WalkerError(f"{cause}, and compute_chain has no other") from fault
        successor.load(self.trusted.tensors)
        self._run.trainer = successor
        return (
            f"Continuing on {successor.resources.backend} from step "
            f"{self._run.progress.steps:,}, the last validated state, because {cause}"
        )
