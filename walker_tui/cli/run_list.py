"""`walker-tui` alone."""

from contextlib import suppress
from pathlib import Path

from walker_tui.cli.terminal import has_terminal, show_screen
from walker_tui.errors import InputError, WalkerError, unnamed_module
from walker_tui.report import RUN_COLUMNS, command_text, run_row
from walker_tui.runs.directory import all_runs
from walker_tui.runs.live import read_snapshot

JOB_COMMANDS = {
    "resume": ("train", "--resume"),
    "replay": ("replay",),
    "race": ("replay", "--history"),
}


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
                case "new_env":
                    return train.run(env=choice.subject)
                case "resume":
                    return train.run(resume=Path(choice.subject))
                case "replay" | "play" | "race" as job:
                    path = Path(choice.subject)
                    status = replay.run(path, play=job == "play", history=job == "race")
                case "watch":
                    status = watch.run(Path(choice.subject))
        except WalkerError as error:
            message = _with_command(str(error), choice.job, Path(choice.subject))
        if status:
            return status


def _with_command(problem: str, job: str, run: Path) -> str:
    """The list takes no flags, so advice to add one becomes a whole command."""
    if job in JOB_COMMANDS:
        with suppress(InputError):  # unreadable stats: the problem is then told as it is
            env = read_snapshot(run).env
            if unnamed_module(env) in problem:
                command = command_text(*JOB_COMMANDS[job], run, env=env)
                return f"{env} would import code. If you trust it, run: {command}"
    return problem


def _print_runs() -> int:
    rows = [run_row(run) for run in all_runs()]
    if not rows:
        print("No runs here yet. `walker-tui train` makes one; `walker-tui --help` tells more.")
        return 0
    widths = [max(map(len, column)) for column in zip(RUN_COLUMNS, *rows, strict=True)]
    for row in (RUN_COLUMNS, *rows):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    return 0
