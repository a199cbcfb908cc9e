"""Gathers what a session needs, in an order that writes nothing until the input proves good."""

import traceback
from contextlib import ExitStack, closing
from pathlib import Path

from walker_tui.engine.clock import Clock
from walker_tui.engine.run.channel import Channel
from walker_tui.engine.run.helpers import Helpers
from walker_tui.engine.run.plan import RunPlan
from walker_tui.engine.run.summary import Summary
from walker_tui.engine.validation.validator import LiveValidator
from walker_tui.envs.facts import ENDLESS_STEPS
from walker_tui.errors import WalkerError
from walker_tui.runs.directory import TEXT_LOG, RunDirectory, check_vacant
from walker_tui.runs.live import check_stats_path


def launch(plan: RunPlan, channel: Channel, lent_helpers: Helpers | None = None) -> Summary:
    clock, request, resumption = Clock(), plan.request, plan.resumption
    if request.source:
        channel.note(f"Config read from {request.source}")
    if resumption:
        clock.add(resumption.checkpoint.progress["seconds"])
    if stats_path := request.config().dashboard.stats_path:
        check_stats_path(Path(stats_path))

    with ExitStack() as stack:
        helpers = lent_helpers or stack.enter_context(closing(Helpers()))
        validator = None
        if request.config().backends != ["torch"]:
            validator = LiveValidator(helpers.torch_child, channel.note)
        # Only now, so that the validator's child loads torch meanwhile.
        from walker_tui.engine.evaluation.evaluator import Evaluator
        from walker_tui.engine.run.session import Session
        from walker_tui.engine.run.state import RunState
        from walker_tui.engine.training.backends import BackendChain
        from walker_tui.host.making import describe

        facts = describe(request.recipe())
        if resumption:
            resumption.policy.check_fits(facts)
        if facts.step_limit is None:
            channel.note(f"The env has no time limit, so a test cuts episodes at {ENDLESS_STEPS:,}")
        channel.publish(activity="building kernels")
        chain = BackendChain(request, facts, helpers.open_device, channel.raise_if_stopping)
        trainer = stack.enter_context(closing(chain)).first()
        if failure := chain.first_failure:
            platform = trainer.resources.platform
            channel.warn(f"Falling back to {platform}, which is far slower: {failure}")
        channel.begin()
        directory = stack.enter_context(closing(RunDirectory(plan.run_dir)))
        if not plan.continues_in_place:
            check_vacant(directory.path)  # again, now that it is locked
        try:
            evaluator = Evaluator(clock, facts, trainer.config.until, helpers.players)
            run = RunState(trainer, evaluator, clock, directory)
            return Session(run, channel, chain, validator, resumption).train()
        except WalkerError:
            raise
        except Exception as bug:
            directory.append(TEXT_LOG, traceback.format_exc().encode(errors="backslashreplace"))
            directory.flush()
            raise WalkerError(f"{bug!r}: the traceback is in {directory.path / TEXT_LOG}") from bug
