from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Group as Stack
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from walker_tui.cli.many import follow, new_console, open_runner
from walker_tui.cli.options import Assignments, Cores, Devices, Ray
from walker_tui.cli.tables import PROGRESS_COLUMNS, groups_table, progress_cells, runs_table, table
from walker_tui.cli.terminal import BUDGET_ENDED_FIRST, Interrupts, has_terminal, needing_extra
from walker_tui.config.request import from_assignments, from_values
from walker_tui.experiments.batch import Batch
from walker_tui.experiments.comparison import as_text, find_runs, grouped
from walker_tui.experiments.plan import read_plan
from walker_tui.runs.directory import RUNS

if TYPE_CHECKING:
    from walker_tui.experiments.sweep import Sweep

LEADERS = 10
BAR_COLUMNS = 30


def run(
    file: Path,
    /,
    *,
    run_dir: Path | None = None,
    env: str | None = None,
    assignments: Assignments = (),
    ray: Ray = None,
    cores: Cores = None,
    devices: Devices = None,
    no_ui: bool = False,
) -> int:
    """Search config keys for the best stock score, or the least time to solve.

    Parameters
    ----------
    file
        The space, as in examples/sweep.yaml.
    run_dir
        Where the study and its runs are kept. By default runs/sweep-FILE. If it holds this
        sweep already, the sweep goes on.
    env
        A Gymnasium id, or `module:Env-v0` to import your own.
    no_ui
        Print lines instead of a live leaderboard.
    """
    with needing_extra("sweep", "study"):
        from walker_tui.experiments.ranking import importances
        from walker_tui.experiments.store import open_study
        from walker_tui.experiments.sweep import BEST_FILE, Sweep

    overrides = from_assignments(assignments) | from_values({"env": env} if env else {}, "--env")
    plan, directory = read_plan(file, overrides), run_dir or RUNS / f"sweep-{file.stem}"
    console = new_console()
    with (
        closing(open_runner(ray, cores, devices)) as runner,
        open_study(plan, directory) as study,
        Interrupts() as interrupts,
    ):
        batch = Batch(runner, directory, interrupts.event)
        sweep = Sweep(plan, study, batch)
        if sweep.standings:
            console.print(f"Going on with {directory}, after {len(sweep.standings)} trials")
        is_live = has_terminal() and not no_ui
        follow(batch, sweep.run, partial(_view, sweep, batch) if is_live else None)
        shares = importances(study)

    console.print(_tally(sweep), _leaders(sweep, LEADERS), sep="\n")
    if interrupts.status or not sweep.confirmation:
        console.print("\nThe same command goes on from here.")
        return interrupts.status
    if shares:
        bars = ([key, f"{s:4.0%} " + "━" * round(BAR_COLUMNS * s)] for key, s in shares.items())
        console.print("", table(("Key", "Importance"), bars), sep="\n")
    groups = grouped(find_runs(sweep.confirmation.directories))
    console.print("\nThe best, on fresh seeds")
    console.print(*map(runs_table, groups), "", groups_table(groups), sep="\n")
    console.print(
        f"\nTrain with it: walker-tui train --config {directory / BEST_FILE}", soft_wrap=True
    )
    missed = any(each["until_met"] is False for each in sweep.confirmation.summaries.values())
    return BUDGET_ENDED_FIRST if missed else 0


def _tally(sweep: "Sweep") -> Text:
    states = [standing.state for standing in sweep.standings]
    counts = ", ".join(
        f"{states.count(state)} {state}" for state in ("complete", "pruned", "failed")
    )
    return Text(f"{len(states)} of {sweep.plan.rules.trials} trials: {counts}")


def _leaders(sweep: "Sweep", most: int) -> Table:
    rows = (
        [
            str(each.number),
            each.result if each.state == "complete" else each.state,
            *map(as_text, each.values.values()),
        ]
        for each in sweep.standings[:most]
    )
    return table(("Trial", "Result", *sweep.plan.axes), rows, wraps=False)


def _view(sweep: "Sweep", batch: Batch, _columns: int, rows: int) -> RenderableType:
    running = [[name, *progress_cells(each)] for name, each in batch.running.copy().items()]
    advice = "; stopping" if batch.stopping.is_set() else "; Ctrl-C saves and stops"
    leaders = _leaders(sweep, max(1, min(2 * LEADERS, rows - batch.runner.slots - 7)))
    under_way = table(("Run", *PROGRESS_COLUMNS), running, wraps=False)
    return Stack(_tally(sweep) + advice, leaders, "", under_way)
