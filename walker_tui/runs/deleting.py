"""Deleting a run that the user no longer wants."""

import shutil
from contextlib import closing
from pathlib import Path

from walker_tui.errors import InputError
from walker_tui.runs.directory import LAST, RUNS
from walker_tui.runs.folder import Folder
from walker_tui.runs.writer import RunDirectory


def delete_run(run: Path) -> None:
    """It refuses one that is training, holds other runs, or is kept elsewhere."""
    if inner := next(run.glob(f"*/**/{LAST}"), None):
        raise InputError(f"{run} holds another run, {inner.parent}, so it is not deleted")
    if link := next(
        (each for each in (run, run.parent) if each.is_symlink() and each != RUNS), None
    ):
        raise InputError(f"{link} is a link to {link.resolve()}, so it is not deleted")
    try:
        with closing(RunDirectory(Folder(run))):  # which takes the trainer's lock
            (run / LAST).unlink(missing_ok=True)  # so that nothing can resume it from here on
        shutil.rmtree(run)
    except OSError as error:
        raise InputError(f"cannot delete {run}: {error.strerror}") from error
