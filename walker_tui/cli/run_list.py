"""`walker-tui` alone."""

from pathlib import Path

from walker_tui.cli.terminal import has_terminal, show_screen
from walker_tui.errors import WalkerError
from walker_tui.report import RUN_COLUMNS, run_row
from walker_tui.runs.directory import all_runs


def run() -> int:
    if not has_terminal():
        return _print_runs()
    from walker_tui.cli import replay, train, watch
    from walker_tui.screens.run_list import RunListScreen

    message = ""
    while True:
        status, choice = show_screen(RunListScreen(message))
        if status or choice is None:
            return status
        message = ""
        try:
            match choice.job:
                case "new":
                    return train.run(config=choice.subject)
                case "resume":
                    return train.run(resume=Path(choice.subject))
                case "replay":
                    status = replay.run(Path(choice.subject))
                case "watch":
                    status = watch.run(Path(choice.subject))
        except WalkerError as error:
            message = str(error)
        if status:
            return status


def _print_runs() -> int:
    rows = [run_row(run) for run in all_runs()]
    if not rows:
        print("No runs here yet. `walker-tui train` makes one; `walker-tui --help` tells more.")
        return 0
    widths = [max(map(len, column)) for column in zip(RUN_COLUMNS, *rows, strict=True)]
    for row in (RUN_COLUMNS, *rows):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    return 0
