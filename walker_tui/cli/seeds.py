"""`train --seeds`: a run for each seed, under one view."""

import re
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from rich.console import Group as Stack
from rich.console import RenderableType
from rich.text import Text

from walker_tui.cli.many import follow, new_console, open_runner
from walker_tui.cli.tables import (
    PROGRESS_COLUMNS,
    Cells,
    groups_table,
    progress_cells,
    runs_table,
    table,
)
from walker_tui.cli.terminal import BUDGET_ENDED_FIRST, Interrupts
from walker_tui.config.request import Request
from walker_tui.engine.run.resume import open_resumption
from walker_tui.errors import InputError
from walker_tui.experiments.batch import Batch, SeedRuns, seed_name, with_seed
from walker_tui.experiments.comparison import find_runs, grouped
from walker_tui.experiments.curve import Curve
from walker_tui.host.making import describe
from walker_tui.runs.directory import LAST, check_vacant, dated_directory
from walker_tui.runs.snapshot import Snapshot
from walker_tui.screens.overlay import colour_of, overlay

MOST_SEEDS = 10_000
CHART_ROWS = 16


def parse_seeds(text: str) -> list[int]:
    seeds: list[int] = []
    for part in text.split(","):
        ends = re.fullmatch(r"\s*([0-9]{1,10})\s*(?:(?:-|\.\.)\s*([0-9]{1,10})\s*)?", part)
        span = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else None
        if not span or len(seeds) + len(span) > MOST_SEEDS:
            raise InputError(
                f"--seeds {text}: should be like 1,2,3 or 1-10, with {MOST_SEEDS:,} seeds at most"
            )
        seeds += span
    return list(dict.fromkeys(seeds))


def _resumed(changes: Request, directory: Path) -> Request:
    """Seeds that had not begun take the config of one that had."""
    if begun := sorted(directory.glob(f"seed-*/{LAST}")):
        return open_resumption(begun[0].parent).request(changes)
    raise InputError(f"{directory} holds no seed-N runs to go on with")


def run_seeds(
    request: Request,
    seeds: list[int],
    run_dir: Path | None,
    resume: Path | None,
    place: tuple[str | None, int | None, str | None],
    is_live: bool,
) -> int:
    if resume and run_dir and resume.resolve() != run_dir.resolve():
        raise InputError("with --seeds, runs go on where they are: leave out --run-dir")
    request = _resumed(request, resume) if resume else request
    with_seed(request, max(seeds))
    describe(request.recipe())
    if run_dir and not resume:
        for path in (run_dir, *(run_dir / seed_name(seed) for seed in seeds)):
            check_vacant(path)

    console = new_console()
    with closing(open_runner(*place)) as runner, Interrupts() as interrupts:
        batch = Batch(runner, resume or run_dir or dated_directory(), interrupts.event)
        if request.source:
            console.print(f"Config read from {request.source}", soft_wrap=True)
        if request.config().dashboard.enabled:
            console.print("Seeds get no dashboard by themselves: use `walker-tui dashboard RUN`")
        runs = SeedRuns(batch, request, seeds)
        follow(batch, runs.run, partial(_view, runs, batch) if is_live else None)
    if runs.directories:
        groups = grouped(find_runs(runs.directories))
        console.print(*map(runs_table, groups), "", groups_table(groups), sep="\n")
    if interrupts.status:
        return interrupts.status
    if runs.failures:
        return 1
    missed = any(summary["until_met"] is False for summary in runs.summaries.values())
    return BUDGET_ENDED_FIRST if missed else 0


def _curve(snapshot: Snapshot) -> Curve | None:
    history = np.array([snapshot.history.get(name, ()) for name in ("steps", "training_return")])
    steps, returns = history[:, np.isfinite(history).all(axis=0)]
    tests = np.array([(score.steps, score.mean) for score in snapshot.scores]).reshape(-1, 2)
    if not steps.size:
        return None
    return Curve(str(snapshot.seed), steps, returns, returns, returns, tests)


def _view(runs: SeedRuns, batch: Batch, columns: int, rows: int) -> RenderableType:
    ended, snapshots = len(runs.summaries) + len(runs.failures), list(runs.snapshots.values())
    advice = "stopping" if batch.stopping.is_set() else "Ctrl-C saves and stops"
    heading = Text(f"{ended} of {len(runs.seeds)} seeds done in {batch.directory}; {advice}")
    first = max(0, len(snapshots) - max(rows // 2 - 3, batch.runner.slots))
    shown = list(enumerate(snapshots))[first:]
    cells: list[Cells] = [
        [Text(str(each.seed), colour_of(n)), *progress_cells(each)] for n, each in shown
    ]
    goals = [each.solved_score for each in snapshots[:1] if each.solved_score is not None]
    curves = [None] * first + [_curve(each) for _, each in shown]
    chart = overlay(curves, goals, "steps", columns, min(CHART_ROWS, rows - len(shown) - 4))
    return Stack(heading, table(("Seed", *PROGRESS_COLUMNS), cells, wraps=False), "", chart)
