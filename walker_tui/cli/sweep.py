from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType
from rich.console import Group as Stack
from rich.table import Table
from rich.text import Text

from walker_tui.cli.many import follow, new_console, open_runner, print_warning, same_command
from walker_tui.cli.options import Assignments, Cores, Devices, NewEnv, Ray, Trust
from walker_tui.cli.tables import PROGRESS_COLUMNS, print_groups, progress_cells, table
from walker_tui.cli.terminal import BUDGET_ENDED_FIRST, Interrupts, has_terminal, needing_extra
from walker_tui.config.request import from_assignments, from_values
from walker_tui.envs.user_code import trusting
from walker_tui.errors import WalkerError
from walker_tui.experiments.batch import Batch, SeedRuns, same_env
from walker_tui.experiments.comparison import grouped
from walker_tui.experiments.plan import read_plan
from walker_tui.experiments.stored_run import find_runs
from walker_tui.host.output import stdout_to_stderr
from walker_tui.report import command_text, counted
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
    env: NewEnv = None,
    assignments: Assignments = (),
    trust: Trust = (),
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
        A Gymnasium id; or your own, as file.py, `module:Class` or `module:Env-v0`.
    no_ui
        Print lines instead of a live leaderboard.
    """
    with needing_extra("sweep", "study"):
        from walker_tui.experiments.ranking import importances
        from walker_tui.experiments.store import open_store
        from walker_tui.experiments.sweep import BEST_FILE, Sweep

    overrides = from_assignments(assignments) | from_values({"env": env} if env else {}, "--env")
    with stdout_to_stderr():  # the env is made, and may print
        plan = read_plan(file, overrides, trusting(trust))
    directory, console = run_dir or RUNS / f"sweep-{file.stem}", new_console()
    with (
        closing(open_runner(ray, cores, devices)) as runner,
        Interrupts() as interrupts,
        open_store(plan, directory) as store,
    ):
        batch = Batch(runner, store.folder, interrupts.event, same_env(plan.base))
        sweep = Sweep(plan, store, batch)
        if sweep.standings:
            going_on = f"Going on with {directory}, after {counted(len(sweep.standings), 'trial')}"
            console.print(going_on, soft_wrap=True)
        batch.tell_remarks(plan.with_some_values())
        is_live = has_terminal() and not no_ui
        follow(batch, sweep.run, partial(_view, sweep, batch) if is_live else None)
        with store.study(saves=False) as study:
            shares = importances(study)
        console.print(_tally(sweep), _leaders(sweep, LEADERS), sep="\n")
        if sweep.confirmation and not interrupts.status:
            _print_best(console, sweep.confirmation, shares)
            config, env = batch.directory / BEST_FILE, plan.base.config().env
            advice = command_text("train", "--config", config, env=env)
            console.print(f"\nTrain with it: {advice}", soft_wrap=True)
        again = same_command("--run-dir", directory, batch.directory)

    if interrupts.status:
        console.print(f"\nThe {again}.", soft_wrap=True)
        return interrupts.status
    if sweep.unfinished or not sweep.confirmation:
        cause = sweep.unfinished[-1] if sweep.unfinished else "a fresh seed is unfinished"
        raise WalkerError(f"{cause}; once that is put right, the {again}")
    missed = any(each["until_met"] is False for each in sweep.confirmation.summaries.values())
    return BUDGET_ENDED_FIRST if missed else 0


def _print_best(console: Console, confirmation: SeedRuns, shares: dict[str, float]) -> None:
    if shares:
        bars = ([key, f"{s:4.0%} " + "━" * round(BAR_COLUMNS * s)] for key, s in shares.items())
        console.print("", table(("Key", "Importance"), bars), sep="\n")
    console.print("\nThe best, on fresh seeds")
    print_groups(
        console, grouped(find_runs(confirmation.directories, print_warning), print_warning)
    )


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
            *each.texts(sweep.standings).values(),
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
