"""Deleting a run that the user no longer wants."""

import shutil
from contextlib import closing
from pathlib import Path

from walker_tui.errors import InputError
from walker_tui.runs.directory import LAST
from walker_tui.runs.folder import Folder
from walker_tui.runs.writer import RunDirectory


def delete_run(run: Path) -> None:
    """It refuses one that is training, and one that holds other runs."""
    if inner := next(run.glob(f"*/**/{LAST}"), None):
        raise InputError(f"{run} holds another run, {inner.parent}, so it is not deleted")
    try:
        if run.is_symlink():
            run.unlink()  # what it points to is kept elsewhere for a reason
            return
        with closing(RunDirectory(Folder(run))):  # which takes the trainer's lock
            pass
        shutil.rmtree(run)
    except OSError as error:
        raise InputError(f"cannot delete {run}: {error.strerror}") from error
