"""Puts a run back as its checkpoint has it."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from walker_tui.config.schema import Config
from walker_tui.engine.evaluation.evaluator import Schedule
from walker_tui.engine.run import side_files
from walker_tui.engine.run.channel import Channel
from walker_tui.engine.run.plan import RunPlan
from walker_tui.engine.run.progress import Progress, budget_shares
from walker_tui.engine.run.recorder import Recorder
from walker_tui.engine.run.resume import SHAPES_THE_ENVS, Resumption
from walker_tui.engine.run.saver import SCHEDULE
from walker_tui.engine.run.state import RunState
from walker_tui.engine.run.summary import Summary, until_keys
from walker_tui.engine.training.trainer import Trainer
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import InputError
from walker_tui.report import command_text
from walker_tui.runs.directory import CONFIG, LAST
from walker_tui.runs.progress_record import without_pauses
from walker_tui.runs.record import Record, record_of
from walker_tui.runs.snapshot import Snapshot


def _already_met(run: Path, config: Config, steps: int, unapplied: Mapping[str, Any]) -> str:
    limits = {"minutes": config.minutes, "max_episodes": config.max_episodes, "until": config.until}
    others = {key: value for key, value in unapplied.items() if key not in {"steps", *limits}}
    values = others | {key: None for key in limits if limits[key] is not None}
    sets = [word for key in values for word in ("--set", f"{key}={json.dumps(values[key])}")]
    budget = str(2 * max(steps, 1))
    further = command_text("train", "--resume", run, "--steps", budget, *sets, env=config.env)
    unchanged = f", so nothing was changed ({', '.join(others)})" if others else ""
    return f"A stop rule is already met{unchanged}. To train as long again: {further}"


def show_if_finished(plan: RunPlan, channel: Channel) -> Summary | None:
    """The stored summary, if there is nothing to train or test. Then no file is touched."""
    resumption = plan.resumption
    if not (resumption and plan.continues_in_place) or resumption.trouble:
        return None
    home, checkpoint, config = resumption.path.parent, resumption.checkpoint, plan.request.config()
    try:
        summary = side_files.finished_summary(home, checkpoint)
        snapshot = side_files.earlier_snapshot(home, checkpoint)
    except InputError:  # a session will end the run, and write these files again
        return None
    active = without_pauses(checkpoint.progress["seconds"])
    is_spent = max(budget_shares(config, Progress(**checkpoint.progress["counts"]), active)) >= 1
    until = until_keys(config.until, snapshot.best)
    if snapshot.state != "finished" or not (is_spent or until["until_met"]):
        return None
    channel.begin()
    wishes = {key: now for key, (_, now) in resumption.changes(config).items()}
    channel.note(_already_met(home, config, summary["steps"], wishes))
    channel.policy = resumption.policy
    shown = replace(
        snapshot, run_dir=str(home), until=config.until, notices=channel.snapshot.notices
    )
    channel.publish(**{name: value for name, value in vars(shown).items() if name != "updated_at"})
    return summary | until | {"run_dir": str(home)}


def opening_record(plan: RunPlan, facts: EnvFacts, channel: Channel) -> Record:
    """A run that starts from another's checkpoint inherits its past, under an id of its own."""
    run_id, resumption = uuid.uuid4().hex, plan.resumption
    record = record_of(resumption.checkpoint, resumption.path) if resumption else Record(run_id)
    if warning := facts.warning_if_not(record.env_identity):
        channel.warn(warning)
    return replace(
        record,
        run_id=record.run_id if plan.continues_in_place else run_id,
        env_identity=facts.identity,
        solved_score=facts.solved_score,
    )


def load_trainer(trainer: Trainer[Any], resumption: Resumption) -> None:
    with_envs = resumption.changes(trainer.config).keys().isdisjoint(SHAPES_THE_ENVS)
    try:
        trainer.load(resumption.checkpoint.tensors, with_envs)
    except (LookupError, ValueError, TypeError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{resumption.path}: holds no whole training state ({problem})") from error


def restore(run: RunState, recorder: Recorder, resumption: Resumption, in_place: bool) -> None:
    """All but the trainer, which is loaded before the directory is claimed."""
    checkpoint, channel = resumption.checkpoint, run.channel
    run.progress = Progress(**checkpoint.progress["counts"])
    run.candidates.load(checkpoint.tensors, checkpoint.progress, run.schedule_share)
    if SCHEDULE in checkpoint.progress:
        run.evaluator.schedule = Schedule(**checkpoint.progress[SCHEDULE])
    if resumption.trouble:
        channel.warn(f"{resumption.trouble}; the checkpoint before it is used")
    recorder.resume(run.progress.steps, _take_over_files(run, resumption) if in_place else None)
    channel.note(f"Resuming {resumption.path} at step {run.progress.steps:,}")
    for key, (before, now) in resumption.changes(run.config).items():
        run.add_change(key, before, now)
    if not run.has_work:
        channel.note(_already_met(run.directory.path, run.config, run.progress.steps, {}))


def _take_over_files(run: RunState, resumption: Resumption) -> Snapshot | None:
    """Returns the run as it was last shown, if that can be had."""
    checkpoint, home, warn = resumption.checkpoint, run.directory.path, run.channel.warn
    run.evaluator.scores = side_files.stock_scores(home, checkpoint, warn)
    if resumption.trouble and (home / LAST).exists():
        run.directory.set_aside(LAST)
    if side_files.config_is_edited(home, checkpoint.config, run.config.model_dump(mode="json")):
        kept = home / run.directory.set_aside(CONFIG)
        warn(
            f"{CONFIG} differs from the checkpoint's config, and is not read. It is kept as {kept}"
        )
    try:
        earlier = side_files.earlier_snapshot(home, checkpoint)
    except InputError as error:
        warn(f"The charts start afresh: {error}")
        return None
    if "validation" not in checkpoint.progress:  # the first release kept its record only there
        warnings = tuple(notice.text for notice in earlier.notices if notice.is_warning)
        run.past = replace(
            run.past, warnings=warnings, validation=earlier.validation, platform=earlier.platform
        )
    return earlier
