"""What is said of a run wherever it is shown: its speed, its score, and what qualifies them."""

import time
from pathlib import Path

from walker_tui.envs.agents import POLICY_PREFIX
from walker_tui.plugins import task_for
from walker_tui.plugins.task import Rows
from walker_tui.report.formats import (
    command_text,
    counted,
    duration,
    score_text,
    score_with_spread,
    significant,
)
from walker_tui.runs.snapshot import Snapshot, StockScore

STALE_SECONDS = 5.0  # a trainer reports twice a second, even in a pause or a test
CHANGES_SHOWN = 5


def speed(snapshot: Snapshot) -> float | None:
    """Steps a second: the latest, or the whole run's once it is over, as in summary.json."""
    if not snapshot.is_over:
        return snapshot.metrics.get("steps_per_second")
    return snapshot.steps / snapshot.train_seconds if snapshot.train_seconds else None


def elapsed(snapshot: Snapshot) -> float:
    """The clock runs on between two reports, which a slow env may keep far apart."""
    is_running = snapshot.state in ("training", "testing") and snapshot.seconds_at
    return snapshot.seconds + (max(time.time() - snapshot.seconds_at, 0) if is_running else 0)


def _goals(snapshot: Snapshot) -> tuple[float | None, ...]:
    return snapshot.solved_score, snapshot.until


def run_score(snapshot: Snapshot, score: float | None) -> str:
    return score_text(score, snapshot.env, *_goals(snapshot))


def best_score(snapshot: Snapshot) -> str:
    return run_score(snapshot, snapshot.best.mean if snapshot.best else None)


def score_title(score: StockScore | None) -> str:
    return score.measure.capitalize() if score and score.measure else "Stock score"


def with_spread(snapshot: Snapshot, score: StockScore) -> str:
    if score.measure:
        return run_score(snapshot, score.mean)
    return score_with_spread(score.mean, score.std, snapshot.env, *_goals(snapshot))


def lead_rows(snapshot: Snapshot) -> Rows:
    """How each of several rival policies did in its latest match against the scripts."""
    return [
        (name.split("/")[1], f"lead {significant(lead)}")
        for name, lead in snapshot.metrics.items()
        if name.startswith(POLICY_PREFIX) and name.endswith("/lead")
    ]


def record_rows(snapshot: Snapshot) -> Rows:
    return lead_rows(snapshot) or task_for(snapshot.env).record_rows(snapshot.metrics)


def unsolved(snapshot: Snapshot) -> str:
    has_no_threshold = snapshot.platform and snapshot.solved_score is None
    return "no threshold" if has_no_threshold else "no"


def cut_episodes(snapshot: Snapshot) -> str:
    best = snapshot.best
    if not (best and best.cut_episodes):
        return ""
    were = "was" if best.cut_episodes == 1 else "were"
    cut = f"{best.cut_episodes} of {best.episodes} test episodes {were} cut"
    return f"{cut}, because the env sets no time limit"


def change_rows(snapshot: Snapshot) -> Rows:
    """The latest changes of the config and the backend."""
    texts = [
        f"{change.key} from {change.before} to {change.now} at step {change.steps:,}"
        for change in snapshot.changes[-CHANGES_SHOWN:]
    ]
    if earlier := len(snapshot.changes) - len(texts):
        texts.insert(0, f"{counted(earlier, 'time')} before these:")
    return [("" if number else "Changed", text) for number, text in enumerate(texts)]


def advice(snapshot: Snapshot, *words: str) -> str:
    """A command for this run."""
    run = [Path(snapshot.run_dir)] if snapshot.run_dir else []
    return command_text(*words, *run, env=snapshot.env)


def staleness(snapshot: Snapshot) -> str:
    """Why a snapshot from another process may no longer be true. It is empty for a fresh one."""
    if snapshot.state == "dead":
        return f"The trainer has died. To go on: {advice(snapshot, 'train', '--resume')}"
    silence = time.time() - snapshot.updated_at
    if snapshot.is_over or silence < STALE_SECONDS:
        return ""
    return f"No word from the trainer for {duration(silence)}"
