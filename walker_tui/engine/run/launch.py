"""Gathers what a session needs, in an order that writes nothing until the input proves good."""

import traceback
from contextlib import ExitStack, closing
from pathlib import Path

from walker_tui.config.schema import Config
from walker_tui.engine.clock import Clock
from walker_tui.engine.run.channel import Channel
from walker_tui.engine.run.helpers import Helpers
from walker_tui.engine.run.plan import RunPlan
from walker_tui.engine.run.summary import Summary
from walker_tui.engine.validation.validator import LiveValidator
from walker_tui.errors import WalkerError
from walker_tui.host.global_random import global_random_restored
from walker_tui.plugins import task_for
from walker_tui.runs.directory import TEXT_LOG
from walker_tui.runs.live import check_stats_path

HEAD_START_SECONDS = 3.0
LONG_RUN_STEPS = 5_000_000


def _head_start(config: Config) -> float:
    """While the children load torch and the env, a run on the device is half as fast.

    So they wait until it has learned the most. A short run would only wait for them at its end.
    """
    is_long = config.steps is None or config.steps >= LONG_RUN_STEPS
    is_on_device = config.env_backend != "gymnasium" and task_for(config.env).device_envs
    return HEAD_START_SECONDS if is_long and is_on_device else 0.0


def launch(plan: RunPlan, channel: Channel, lent_helpers: Helpers | None = None) -> Summary:
    clock, request = Clock(), plan.request
    if request.source:
        channel.note(f"Config read from {request.source}")
    for text, is_warning in request.remarks():
        channel.note(text, is_warning)
    if plan.remark:
        channel.note(plan.remark)
    if stats_path := request.config().dashboard.stats_path:
        check_stats_path(Path(stats_path))

    with ExitStack() as stack:
        helpers = lent_helpers or stack.enter_context(closing(Helpers()))
        helpers.transcript.restart()
        stack.enter_context(helpers.transcript.copying_this_thread())
        stack.enter_context(global_random_restored())
        validator = None
        if request.config().backends != ["torch"]:
            validator = LiveValidator(
                helpers.torch_child, channel.note, _head_start(request.config())
            )
        return _run(plan, channel, clock, helpers, validator, stack)


def _run(
    plan: RunPlan,
    channel: Channel,
    clock: Clock,
    helpers: Helpers,
    validator: LiveValidator | None,
    stack: ExitStack,
) -> Summary:
    # Only now, so that the validator's child loads torch meanwhile.
    from walker_tui.cl.disk_cache import cache_problem
    from walker_tui.engine.evaluation.candidates import Candidates
    from walker_tui.engine.evaluation.evaluator import Evaluator
    from walker_tui.engine.evaluation.exact_evaluator import ExactEvaluator
    from walker_tui.engine.run import restore
    from walker_tui.engine.run.recorder import Recorder
    from walker_tui.engine.run.session import Session
    from walker_tui.engine.run.state import RunState
    from walker_tui.engine.training.backends import BackendChain
    from walker_tui.engine.training.pace import pace_warning
    from walker_tui.host.making import describe

    if summary := restore.show_if_finished(plan, channel):
        return summary
    request, resumption, transcript = plan.request, plan.resumption, helpers.transcript
    facts = describe(request.recipe())
    if resumption:
        resumption.policy.check_fits(facts)
        clock.add(resumption.checkpoint.progress["seconds"])
    if plan.start:
        plan.start.policy.check_can_learn(facts)
    for note in facts.notes:
        channel.note(note)
    record = restore.opening_record(plan, facts, channel)
    channel.publish(activity="building kernels")
    chain = BackendChain(request, facts, helpers.open_device, channel.raise_if_stopping, transcript)
    trainer = stack.enter_context(closing(chain)).first()
    if chain.remark:
        channel.note(chain.remark)
    counts = resumption.checkpoint.progress["counts"] if resumption else {}
    if warning := pace_warning(trainer, counts.get("steps", 0)):
        channel.warn(warning)
    if failure := chain.first_failure:
        platform = trainer.resources.platform
        channel.warn(f"Falling back to {platform}, which is slower: {failure}")
    if device := trainer.resources.device:
        if problem := cache_problem():
            channel.note(problem)
        if faults := device.rivals_faults:
            channel.note(f"Not used: {faults}. `walker-tui doctor` tries each device again")
    if resumption:
        restore.load_trainer(trainer, resumption)
    if plan.start:
        trainer.start_from(plan.start.checkpoint.tensors, plan.start.config)
        channel.note(f"Starting from the weights in {plan.start.path}")
    if not resumption:
        trainer.begin()

    channel.begin()
    directory = stack.enter_context(closing(plan.claim_directory()))
    try:
        # A compiled env learns most in its first second, which these children would take from it.
        kernel = trainer.resources.device_env
        exact = task_for(facts.recipe.id).exact_score(facts.recipe)
        if not (exact or _head_start(trainer.config) or (kernel and kernel.is_compiled)):
            helpers.players.warm_up(facts.recipe)
        testing = (clock, facts, trainer.config.until, helpers.players, channel.note)
        evaluator = ExactEvaluator(exact, *testing) if exact else Evaluator(*testing)
        candidates = Candidates(clock)
        run = RunState(trainer, validator, evaluator, candidates, clock, directory, channel, record)
        recorder = Recorder(channel, clock, directory, run.config, transcript)
        if resumption:
            restore.restore(run, recorder, resumption, plan.continues_in_place)
        return Session(run, recorder, chain).train()
    except WalkerError:
        raise
    except Exception as bug:
        directory.append(TEXT_LOG, traceback.format_exc().encode(errors="backslashreplace"))
        directory.flush()
        raise WalkerError(f"{bug!r}: the traceback is in {directory.path / TEXT_LOG}") from bug
