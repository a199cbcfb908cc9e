"""Gathers what a session needs, in an order that writes nothing until the input proves good."""

import traceback
from contextlib import ExitStack, closing
from pathlib import Path

from walker_tui.engine.control import Control, Summary
from walker_tui.engine.helpers import Helpers
from walker_tui.engine.progress import Clock
from walker_tui.engine.validator import LiveValidator
from walker_tui.errors import WalkerError
from walker_tui.model.facts import ENDLESS_STEPS
from walker_tui.runs.directory import TEXT_LOG, RunDirectory, check_vacant
from walker_tui.runs.live import check_stats_path


def launch(control: Control) -> Summary:
    clock = Clock()
    if control.request.source:
        control.note(f"Config read from {control.request.source}")
    if control.resumption:
        clock.add(control.resumption.checkpoint.progress["seconds"])

    if stats_path := control.request.config().dashboard.stats_path:
        check_stats_path(Path(stats_path))

    with ExitStack() as stack:
        helpers = control.lent_helpers or stack.enter_context(closing(Helpers()))
        validator = None
        if control.request.config().compute_chain != ("torch",):
            validator = LiveValidator(helpers.torch_child, control.note)
        # Only now, so that the validator's child loads torch meanwhile.
        from walker_tui.engine.build import Chain
        from walker_tui.engine.referee import Referee
        from walker_tui.engine.session import Session
        from walker_tui.envs.making import describe

        facts = describe(control.request.recipe())
        if control.resumption:
            control.resumption.policy.check_fits(facts)
        if facts.step_limit is None:
            control.note(f"The env has no time limit, so a test cuts episodes at {ENDLESS_STEPS:,}")
        control.publish(activity="building kernels")
        chain = stack.enter_context(closing(Chain(control, facts, helpers.open_device)))
        trainer = chain.first()
        control.begin()
        directory = stack.enter_context(closing(RunDirectory(control.run_dir)))
        if not control.continues_in_place:
            check_vacant(directory.path)  # again, now that it is locked
        try:
            referee = Referee(clock, facts, trainer.config.until, helpers.players)
            return Session(control, clock, chain, trainer, referee, directory, validator).run()
        except WalkerError:
            raise
        except Exception as bug:
            directory.append(TEXT_LOG, traceback.format_exc().encode(errors="backslashreplace"))
            directory.flush()
            raise WalkerError(f"{bug!r}: the traceback is in {directory.path / TEXT_LOG}") from bug
