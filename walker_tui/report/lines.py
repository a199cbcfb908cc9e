"""A run as plain lines: its progress, its result, and its row in the list of runs."""

from walker_tui.plugins import task_for
from walker_tui.plugins.task import Rows
from walker_tui.report import facts
from walker_tui.report.formats import (
    count,
    counted,
    duration,
    percent_done,
)
from walker_tui.runs.snapshot import Snapshot, Validation


def progress_line(snapshot: Snapshot) -> str:
    record = "  ".join(f"{label} {text}" for label, text in facts.record_rows(snapshot))
    training_return = facts.run_score(snapshot, snapshot.metrics.get("training_return"))
    best = "lowest tested" if snapshot.best and snapshot.best.measure else "stock score"
    parts = [
        f"{duration(facts.elapsed(snapshot)):>5}",
        f"{count(snapshot.steps):>5} steps ({percent_done(snapshot.budget_used):>3})",
        f"{count(facts.speed(snapshot)):>5} steps/s",
        record or f"training return {training_return:>6}",
        f"{best} {facts.best_score(snapshot)}",
        "paused" if snapshot.state == "paused" else snapshot.activity,
    ]
    return "  ".join(parts).rstrip()


def validation_line(validation: Validation) -> str:
    if validation.worst_error is None:
        return "failed" if validation.state == "failed" else "not run"
    checks = f"{counted(validation.checks, 'check')} against torch"
    return f"{validation.state}: {checks}, worst error {validation.worst_error:.1e}"


def _score_rows(snapshot: Snapshot) -> Rows:
    best, task = snapshot.best, task_for(snapshot.env)
    if best is None:
        return [("Stock score", f"none yet: `{facts.advice(snapshot, 'eval')}` gives one")]
    score = facts.with_spread(snapshot, best)
    stock_env = f"{task.library(snapshot.env)}'s {task.title(snapshot.env, snapshot.task_flags)}"
    if best.measure:
        return [(facts.score_title(best), f"{score}, exactly, in {stock_env}. Lower is better")]
    rows = [("Stock score", f"{score} over {best.episodes} episodes of {stock_env}")]
    if facts.lead_rows(snapshot):
        rows.append(("", "It is the policies' mean lead over their scripts"))
    if cut := facts.cut_episodes(snapshot):
        rows.append(("", cut))
    if best.device_mean is not None:
        device_score = facts.run_score(snapshot, best.device_mean)
        rows.append(("Device score", f"{device_score} for the same policy"))
    return rows


def result_rows(snapshot: Snapshot) -> Rows:
    """The outcome of a run that has ended."""
    solved, steps, seconds = snapshot.solved, snapshot.steps, snapshot.train_seconds
    when = solved and f"after {solved.seconds:.1f} s and {count(solved.steps)} steps"
    rate = count(facts.speed(snapshot))
    return [
        *_score_rows(snapshot),
        *(facts.record_rows(snapshot) or [("Solved", when or facts.unsolved(snapshot))]),
        ("Trained", f"{count(steps)} steps in {seconds:.1f} s ({rate} steps/s)"),
        *facts.change_rows(snapshot),
        ("Validation", validation_line(snapshot.validation)),
        ("Saved in", str(snapshot.run_dir)),
    ]
