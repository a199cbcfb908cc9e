"""Groups of runs, and runs under way, as tables."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from walker_tui.experiments.comparison import Group
from walker_tui.report import MISSING, count, figure
from walker_tui.runs.snapshot import Snapshot
from walker_tui.screens.overlay import colour_of

Cells = Sequence[str | Text]

BAR_COLUMNS = 12
PROGRESS_COLUMNS = ("Budget", "Steps", "Return", "Score", "State")


def table(columns: Sequence[str], rows: Iterable[Cells], wraps: bool = True) -> Table:
    """Cells are plain text, whatever brackets they hold."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in columns:
        made.add_column(Text(name), overflow="fold" if wraps else "ellipsis", no_wrap=not wraps)
    for row in rows:
        made.add_row(*(Text(cell) if isinstance(cell, str) else cell for cell in row))
    return made


def progress_cells(snapshot: Snapshot) -> list[str]:
    """Under PROGRESS_COLUMNS."""
    done = round(BAR_COLUMNS * snapshot.budget_used)
    state = "solved" if snapshot.is_over and snapshot.solved else snapshot.state
    return [
        "━" * done + "·" * (BAR_COLUMNS - done),
        count(snapshot.steps),
        figure(snapshot.metrics.get("training_return")),
        figure(snapshot.best.mean if snapshot.best else None),
        snapshot.activity or state,
    ]


def _solved_after(seconds: float | None, steps: float | None) -> str:
    return MISSING if seconds is None else f"{seconds:.1f} s, {count(steps)} steps"


def runs_table(group: Group) -> Table:
    rows = (
        [
            *(str(run.result["seed"]), run.result["state"], count(run.result["steps"])),
            figure(run.result["best_score"]),
            _solved_after(run.result["solved_seconds"], run.result["solved_steps"]),
            str(run.path),
        ]
        for run in group.runs
    )
    return table(("Seed", "State", "Steps", "Stock score", "Solved after", "Run"), rows)


def groups_table(groups: list[Group]) -> Table:
    rows: list[Cells] = []
    for number, group in enumerate(groups):
        figures, runs = group.figures(), len(group.runs)
        unscored = f" ({figures['scored']} scored)" if figures["scored"] < runs else ""
        rows.append(
            [
                Text(group.name, colour_of(number)),
                f"{runs}{unscored}",
                figure(figures["iqm"]),
                " to ".join(map(figure, figures["interval"] or [None])),
                f"{figures['share_solved']:.0%}",
                _solved_after(figures["median_solved_seconds"], figures["median_solved_steps"]),
            ]
        )
    return table(("", "Runs", "IQM score", "95% interval", "Solved", "Median solve"), rows)


def comparison(groups: list[Group]) -> Iterator[RenderableType]:
    for number, group in enumerate(groups):
        yield Text.assemble((group.name, f"bold {colour_of(number)}"), f"  {group.label}")
        yield from (runs_table(group), "")
    yield groups_table(groups)
