"""`train --seeds`: a run for each seed, under one view."""

import re
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from rich.console import Group as Stack
from rich.console import RenderableType
from rich.text import Text

from walker_tui.cli.many import follow, new_console, open_runner, print_warning, same_command
from walker_tui.cli.tables import (
    PROGRESS_COLUMNS,
    Cells,
    print_groups,
    progress_cells,
    table,
)
from walker_tui.cli.terminal import BUDGET_ENDED_FIRST, Interrupts
from walker_tui.config.request import Request
from walker_tui.errors import InputError, WalkerError
from walker_tui.experiments.batch import Batch, SeedRuns, same_env
from walker_tui.experiments.comparison import grouped
from walker_tui.experiments.curve import Curve
from walker_tui.experiments.seed_folder import (
    has_begun,
    record_start,
    seed_name,
    started_with,
    with_seed,
)
from walker_tui.experiments.stored_run import find_runs
from walker_tui.host.making import describe
from walker_tui.host.output import stdout_to_stderr
from walker_tui.report import command_text
from walker_tui.report.charts import scored_chart
from walker_tui.runs.directory import check_vacant, dated_directory
from walker_tui.runs.folder import Folder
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


def seeds_text(seeds: list[int]) -> str:
    """The inverse of `parse_seeds`."""
    spans = (
        [seed for _, seed in span]
        for _, span in groupby(enumerate(seeds), lambda each: each[1] - each[0])
    )
    return ",".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)


def _requests(wishes: Request, seeds: list[int], resume: Path | None) -> Callable[[int], Request]:
    """For each seed, what it begins with if it has not begun."""
    if not resume:
        return partial(with_seed, wishes)
    waiting = [seed for seed in seeds if not has_begun(resume / seed_name(seed))]
    starts = started_with(resume, waiting, print_warning, wishes.user_code) if waiting else {}
    return lambda seed: with_seed(
        Request(starts.get(seed, {}) | wishes.settings, code=wishes.code), seed
    )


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
    request_for = _requests(request, seeds, resume)
    highest = request_for(max(seeds))
    if not resume:
        with stdout_to_stderr():
            describe(highest.recipe())
    if run_dir and not resume:
        for path in (run_dir, *(run_dir / seed_name(seed) for seed in seeds)):
            check_vacant(path)

    console = new_console()
    with closing(open_runner(*place)) as runner, Interrupts() as interrupts:
        directory = resume or run_dir or dated_directory()
        directory.mkdir(parents=True, exist_ok=True)
        folder = Folder(directory)
        batch = Batch(runner, folder, interrupts.event, request if resume else same_env(request))
        if not resume:
            record_start(folder.path, request, seeds)
            batch.tell_remarks(request)
        if request.source:
            console.print(f"Config read from {request.source}", soft_wrap=True)
        if highest.config().dashboard.enabled:
            advice = command_text("dashboard", folder.path / seed_name(seeds[0]))
            console.print(f"Seeds get no dashboard by themselves: `{advice}`", soft_wrap=True)
        runs = SeedRuns(batch, request_for, seeds)
        follow(batch, runs.run, partial(_view, runs, batch) if is_live else None)
    if runs.snapshots and runs.directories:
        groups = grouped(find_runs(runs.directories, print_warning), print_warning)
        print_groups(console, groups)
    if interrupts.status:
        if resume:
            advice = f"The {same_command('--resume', resume, folder.path)}."
        else:
            flags: tuple[str | Path, ...] = "--resume", folder.path, "--seeds", seeds_text(seeds)
            advice = f"Go on with: {command_text('train', *flags, env=request.config().env)}"
        console.print(f"\n{advice}", soft_wrap=True)
        return interrupts.status
    if runs.failures:
        seed, cause = min(runs.failures.items())
        raise WalkerError(
            f"{len(runs.failures)} of {len(seeds)} seeds failed; seed {seed}: {cause}"
        )
    missed = any(summary["until_met"] is False for summary in runs.summaries.values())
    return BUDGET_ENDED_FIRST if missed else 0


def _curve(snapshot: Snapshot) -> Curve | None:
    names = ("steps", scored_chart(snapshot).metric)
    history = np.array([snapshot.history.get(name, ()) for name in names])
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
