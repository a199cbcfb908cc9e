from dataclasses import asdict
from pathlib import Path

from walker_tui.cli.many import new_console, print_warning
from walker_tui.cli.tables import print_groups
from walker_tui.cli.terminal import needing_extra
from walker_tui.errors import InputError
from walker_tui.experiments.comparison import (
    Group,
    Over,
    grouped,
    logged_by,
    scored_metric,
    solved_scores,
)
from walker_tui.experiments.seed_folder import batch_around
from walker_tui.experiments.stored_run import Run, find_runs
from walker_tui.experiments.update_log import RETURN
from walker_tui.report.formats import readable
from walker_tui.runs.directory import newest_run
from walker_tui.runs.files import check_writable, to_json
from walker_tui.screens.overlay import overlay, overlay_title

PICTURES = (".png", ".svg", ".pdf")
CHART_ROWS, CHART_COLUMNS = 16, 120


def run(
    *runs: Path,
    plot: Path | None = None,
    metric: str | None = None,
    over: Over = "steps",
    json: bool = False,
) -> int:
    """Compare runs, in groups whose configs differ only by seed.

    Parameters
    ----------
    runs
        Run directories, or folders that hold them. By default the newest run, with the other seeds
        that were started beside it.
    plot
        Write the curves to a .png, .svg or .pdf file.
    metric
        The column of progress.csv that the curves show. By default training_return, or the
        score itself where that is exact.
    over
        What the curves run along. By default steps.
    json
        Print one JSON document.
    """
    if plot:
        if plot.suffix.lower() not in PICTURES:
            raise InputError(f"{plot}: a plot's name should end in {', '.join(PICTURES)}")
        check_writable(plot)
        with needing_extra("--plot", "study"):
            from walker_tui.experiments.plot import write_plot
    groups = grouped(find_runs(runs or [batch_around(newest_run())], print_warning), print_warning)
    metric = metric or scored_metric(groups)
    if metric != RETURN and metric not in (logged := logged_by(groups)):
        raise InputError(f"--metric is {metric}, but the runs logged {readable(', '.join(logged))}")
    curves = [group.curve(over, print_warning, metric) for group in groups]
    if plot:
        write_plot(groups, curves, over, metric, plot)
    if json:
        print(to_json({"differing_keys": [*groups[0].settings], "groups": [*map(_data, groups)]}))
        return 0

    console = new_console()
    size = min(console.width, CHART_COLUMNS), CHART_ROWS
    print_groups(console, groups)
    if any(curves):
        console.print(f"\n{overlay_title(metric, scored_metric(groups))}")
        unit = "steps" if over == "steps" else "secs"
        console.print(overlay(curves, solved_scores(groups, metric), unit, *size))
    if plot:
        console.print(f"Wrote {plot}", soft_wrap=True)
    return 0


def _data(group: Group) -> dict[str, object]:
    return {
        "name": group.name,
        "env_identity": group.env_identity,
        "settings": group.settings,
        "changes": [*map(asdict, group.changes)],
        **group.figures(),
        "runs": [*map(_run_data, group.runs)],
    }


def _run_data(run: Run) -> dict[str, object]:
    best, solved = run.best, run.solved
    return {
        "run_dir": str(run.path),
        "seed": run.seed,
        "state": run.state,
        "steps": run.steps,
        "best_score": best and best.mean,
        "lower_is_better": bool(best and best.measure),
        "best_steps": best and best.steps,
        "solved": solved is not None,
        "solved_seconds": solved and solved.seconds,
        "solved_steps": solved and solved.steps,
    }
