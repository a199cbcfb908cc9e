from pathlib import Path

from walker_tui.cli.many import new_console
from walker_tui.cli.tables import comparison
from walker_tui.cli.terminal import needing_extra
from walker_tui.errors import InputError
from walker_tui.experiments.comparison import Group, Over, find_runs, grouped, solved_scores
from walker_tui.runs.files import check_writable, to_json
from walker_tui.screens.overlay import overlay

PICTURES = (".png", ".svg", ".pdf")
CHART_ROWS, CHART_COLUMNS = 16, 120


def run(*runs: Path, plot: Path | None = None, over: Over = "steps", json: bool = False) -> int:
    """Compare runs, in groups whose configs differ only by seed.

    Parameters
    ----------
    runs
        Run directories, or folders that hold them.
    plot
        Write the curves to a .png, .svg or .pdf file.
    over
        What the curves run along. By default steps.
    json
        Print one JSON document.
    """
    if not runs:
        raise InputError("name the runs to compare, or a folder of them")
    groups = grouped(find_runs(runs))
    if plot:
        if plot.suffix.lower() not in PICTURES:
            raise InputError(f"{plot}: a plot's name should end in {', '.join(PICTURES)}")
        check_writable(plot)
        with needing_extra("--plot", "study"):
            from walker_tui.experiments.plot import write_plot
        write_plot(groups, over, plot)
    if json:
        print(to_json({"differing_keys": [*groups[0].settings], "groups": [*map(_data, groups)]}))
        return 0

    console, curves = new_console(), [group.curve(over) for group in groups]
    size = min(console.width, CHART_COLUMNS), CHART_ROWS
    for part in comparison(groups):
        console.print(part)
    if any(curves):
        console.print("\nTraining return (interquartile mean), ◆ stock scores, ⠄⠄ solved")
        unit = "steps" if over == "steps" else "secs"
        console.print(overlay(curves, solved_scores(groups), unit, *size))
    if plot:
        console.print(f"Wrote {plot}", soft_wrap=True)
    return 0


def _data(group: Group) -> dict[str, object]:
    runs = [{"run_dir": str(run.path), **run.result} for run in group.runs]
    return {"name": group.name, "settings": group.settings, **group.figures(), "runs": runs}
