"""Keeps the last state that can be trusted, and returns to it when a backend fails."""

from typing import Any

from walker_tui.engine.clock import awake_seconds
from walker_tui.engine.run.progress import Progress
from walker_tui.engine.run.recorder import Recorder
from walker_tui.engine.run.saver import Saver
from walker_tui.engine.run.state import RunState
from walker_tui.engine.training.backends import BackendChain
from walker_tui.engine.training.trainer import Trainer
from walker_tui.engine.validation.validator import LiveValidator
from walker_tui.errors import BackendFault, DeviceError, Diverged, KernelFault, WalkerError

HIGH_LR = 0.02  # Adam moves every weight by about this much in a step, whatever the gradient
HARMLESS_LR = 1e-8


class Rollback:
    def __init__(self, run: RunState, saver: Saver, recorder: Recorder) -> None:
        self._run, self._saver, self._recorder, self._validator = (
            run,
            saver,
            recorder,
            run.validator,
        )
        self.trusted = self._being_checked = saver.checkpoint()
        self._copy_at = 0.0
        self._looked_unstable = False

    @property
    def _active_validator(self) -> LiveValidator | None:
        validator, needs_one = self._validator, self._run.trainer.resources.needs_validation
        return validator if needs_one and validator and validator.is_alive else None

    @property
    def awaits_verdict(self) -> bool:
        return self._validator is not None and self._validator.is_busy

    def after_update(self, looks_unstable: bool) -> None:
        """Starts a check if one is due. Without a validator, any finite state is trusted."""
        self.take_verdict(0.0)
        self._looked_unstable |= looks_unstable
        if validator := self._active_validator:
            if validator.start_if_due(self._run.trainer):
                self._being_checked = self._saver.checkpoint()
                validator.add_cost(self._saver.copy_seconds)  # a full replay buffer takes long
        elif awake_seconds() >= self._copy_at:
            self.trusted = self._saver.checkpoint()
            self._copy_at = awake_seconds() + self._saver.seconds_between_copies

    def take_verdict(self, seconds: float) -> None:
        if self._validator and self._validator.passes_within(seconds):
            self.trusted = self._being_checked

    def check_next_update(self) -> bool:
        """False if nothing is being validated."""
        if validator := self._active_validator:
            validator.check_next_update()
        return validator is not None

    def fall_back(self, chain: BackendChain, fault: BackendFault | DeviceError) -> None:
        """Goes on from the trusted state with the next backend, or raises why it cannot."""
        run, failed, failed_at = self._run, self._run.trainer, self._run.progress.steps
        run.rewind(Progress(**self.trusted.progress["counts"]))
        self._saver.history.rewind()
        self._saver.save(self.trusted)
        self._recorder.rewind(run.progress.steps)
        if isinstance(fault, KernelFault):
            self._go_on(chain.on_the_host(failed), with_envs=False)
            run.channel.warn(
                f"The envs go on in Python from step {run.progress.steps:,}, because {fault}"
            )
            return
        if isinstance(fault, BackendFault) and self._is_blameless(chain):
            raise Diverged(
                f"training diverged by step {failed_at:,}: its numbers grew too large to compute "
                f"with. Try a lower lr than {run.config.lr:g}, or smaller rewards"
            ) from fault
        if self._validator and failed.resources.needs_validation:
            self._validator.give_up()
        cause = f"the {failed.resources.backend} backend failed: {fault}"
        successor = chain.after(failed)
        if successor is None:
            raise WalkerError(f"{cause}, and compute_chain has no other") from fault
        self._go_on(successor, with_envs=True)
        now = successor.resources.platform
        place = now.device if now.backend == failed.resources.backend else now.backend
        run.channel.warn(
            f"Continuing on {place} from step "
            f"{run.progress.steps:,}, the last validated state, because {cause}"
        )

    def _go_on(self, successor: Trainer[Any], with_envs: bool) -> None:
        run, trusted = self._run, self.trusted
        successor.load(trusted.tensors, with_envs)
        run.trainer = successor
        if not with_envs:  # the saved ones are of no use to it, now or after a later fault
            run.candidates.clear()
            self.trusted = self._being_checked = self._saver.checkpoint()
            self._saver.save(self.trusted)
            self._saver.put_config()
        else:
            run.candidates.load(trusted.tensors, trusted.progress, run.schedule_share)
        run.note_platform()

    def _is_blameless(self, chain: BackendChain) -> bool:
        """Huge numbers round differently on any two backends, and overflow on all.

        So where training may have blown up, the kernels get a second trial, on new weights.
        """
        run, resources, validator = self._run, self._run.trainer.resources, self._active_validator
        if not resources.needs_validation:
            return True
        rates = [run.config.lr, *(each.before for each in run.past.changes if each.key == "lr")]
        if not (validator and (self._looked_unstable or max(rates) > HIGH_LR)):
            return False
        gentle = run.config.model_copy(update={"lr": HARMLESS_LR})
        try:
            trainer = chain.build(gentle, resources.backend, resources.device)
            trainer.iterate(0, 0.0)
            return validator.acquits(trainer)
        except BackendFault:
            return False
