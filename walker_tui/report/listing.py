"""A run's row in the list of runs."""

import math
import time
from pathlib import Path
from typing import NamedTuple

from walker_tui.errors import InputError
from walker_tui.report import facts
from walker_tui.report.formats import MISSING, age, count, readable
from walker_tui.runs.directory import RUNS
from walker_tui.runs.ended import snapshot_from_summary
from walker_tui.runs.live import read_snapshot, with_life_signs
from walker_tui.runs.snapshot import Snapshot

RUN_COLUMNS = ("Run", "Env", "Steps", "Stock score", "State", "Age")
OUR_NAMESPACE = "walker_tui/"  # left off, so that a row fits 80 columns


class Listing(NamedTuple):
    """Both tuples are under RUN_COLUMNS."""

    run: Path
    env: str
    cells: tuple[str, ...]
    sort_keys: tuple[str | float, ...]  # rising, they give the order that is most often wanted


def listing_of(run: Path) -> Listing:
    name = readable(str(run.relative_to(RUNS)))
    snapshot: Snapshot | None
    state: str
    try:
        snapshot = with_life_signs(read_snapshot(run))
        state = "stale" if facts.staleness(snapshot) and not snapshot.is_over else snapshot.state
    except InputError:
        snapshot, state = snapshot_from_summary(run), "unreadable"
    if snapshot is None:
        cells = (name, MISSING, MISSING, MISSING, state, MISSING)
        return Listing(run, "", cells, (name, MISSING, math.inf, math.inf, state, math.inf))
    env = readable(snapshot.env).removeprefix(OUR_NAMESPACE)
    idle = time.time() - snapshot.updated_at
    cells = (name, env, count(snapshot.steps), facts.best_score(snapshot), state, age(idle))
    score = snapshot.best.merit if snapshot.best else -math.inf
    return Listing(run, snapshot.env, cells, (name, env, -snapshot.steps, -score, state, idle))


def run_row(run: Path) -> tuple[str, ...]:
    return listing_of(run).cells
