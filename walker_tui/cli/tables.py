"""Groups of runs, and runs under way, as tables."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from walker_tui.experiments.comparison import Group
from walker_tui.experiments.stored_run import Run
from walker_tui.report import MISSING, count, score_text
from walker_tui.report.facts import score_title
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
    best = snapshot.best.mean if snapshot.best else None
    done = round(BAR_COLUMNS * snapshot.budget_used)
    state = "solved" if snapshot.is_over and snapshot.solved else snapshot.state
    return [
        "━" * done + "·" * (BAR_COLUMNS - done),
        count(snapshot.steps),
        score_text(snapshot.metrics.get("training_return"), snapshot.env),
        score_text(best, snapshot.env, snapshot.solved_score),
        snapshot.activity or state,
    ]


def _solved_after(seconds: float | None, steps: float | None) -> str:
    return MISSING if seconds is None else f"{seconds:.1f} s, {count(steps)} steps"


def _score(score: float | None, run: Run) -> str:
    return score_text(score, run.env, run.solved_score, run.config.get("until"))


def _best_cell(run: Run) -> str:
    if not (best := run.best):
        return MISSING
    when = f" at step {best.steps:,}" if run.changes else ""  # before a change, or after it
    cut = f" ({best.cut_episodes} episodes cut)" if best.cut_episodes else ""
    return f"{_score(best.mean, run)}{when}{cut}"


def runs_table(group: Group) -> Table:
    rows = (
        [
            *(str(run.seed), run.state, count(run.steps), _best_cell(run)),
            _solved_after(run.solved.seconds, run.solved.steps) if run.solved else MISSING,
            str(run.path),
        ]
        for run in group.runs
    )
    title = score_title(next((run.best for run in group.runs if run.best), None))
    return table(("Seed", "State", "Steps", title, "Solved after", "Run"), rows)


def groups_table(groups: list[Group]) -> Table:
    rows: list[Cells] = []
    for number, group in enumerate(groups):
        figures, runs = group.figures(), len(group.runs)
        unscored = f" ({figures['scored']} scored)" if figures["scored"] < runs else ""
        rows.append(
            [
                Text(group.name, colour_of(number)),
                f"{runs}{unscored}",
                _score(figures["iqm"], group.runs[0]),
                " to ".join(_score(end, group.runs[0]) for end in figures["interval"] or [None]),
                f"{figures['share_solved']:.0%}",
                _solved_after(figures["median_solved_seconds"], figures["median_solved_steps"]),
            ]
        )
    return table(("", "Runs", "IQM score", "95% interval", "Solved", "Median solve"), rows)


def print_groups(console: Console, groups: list[Group]) -> None:
    for number, group in enumerate(groups):
        name = (group.name, f"bold {colour_of(number)}")
        console.print(Text.assemble(name, f"  {group.label}"), soft_wrap=True)
        console.print(runs_table(group))
        console.print()
    console.print(groups_table(groups))
