"""A sweep's Optuna study, kept in its directory.

Optuna works on a copy in memory, which is written out whole after each change. SQLite finds its
journal by name, so a connection that stayed open would not survive a renamed directory.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import RLock

import optuna
from filelock import FileLock, Timeout
from sqlalchemy.pool import StaticPool

from walker_tui.errors import InputError, WalkerError
from walker_tui.experiments.plan import Plan
from walker_tui.experiments.ranking import KEPT_PERCENT, TRIALS_BEFORE_PRUNING
from walker_tui.report import command_text
from walker_tui.runs.directory import LOCK, check_vacant
from walker_tui.runs.folder import Folder

STUDY_FILE, STUDY_NAME = "study.db", "sweep"
STUDY_FORMAT = 1


def trial_name(number: int) -> str:
    return f"trial-{number:03}"


class Store:
    def __init__(self, folder: Folder, memory: sqlite3.Connection, study: optuna.Study) -> None:
        self.folder, self._memory, self._study = folder, memory, study
        self._turn = RLock()
        self._saved_changes = memory.total_changes

    @contextmanager
    def study(self, saves: bool = True) -> Iterator[optuna.Study]:
        """For one thread at a time. What has changed is then saved, in one transaction."""
        with self._turn:
            yield self._study
            if saves and self._memory.total_changes != self._saved_changes:
                self._save()
                self._saved_changes = self._memory.total_changes

    def _save(self) -> None:
        path = self.folder.path / STUDY_FILE
        try:
            with closing(sqlite3.connect(path)) as file:
                self._memory.backup(file)
        except sqlite3.Error as error:
            if path.parent != self.folder.path:  # it was renamed just then
                return self._save()
            advice = "once it can be, the same command goes on from here"
            raise WalkerError(f"{path} cannot be written ({error}): {advice}") from error


@contextmanager
def open_store(plan: Plan, directory: Path) -> Iterator[Store]:
    """Makes the study, or goes on with it, and keeps other sweeps out meanwhile."""
    check_vacant(directory)
    directory.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as memory:
        try:
            lock = FileLock(directory / LOCK).acquire(blocking=False)
        except Timeout as error:
            raise InputError(f"{directory} is in use by another sweep") from error
        with lock:
            store = Store(Folder(directory), memory, _load(directory / STUDY_FILE, memory, plan))
            with store.study() as study:
                _check_plan(study, plan, directory)
                study.pruner = optuna.pruners.PercentilePruner(KEPT_PERCENT, TRIALS_BEFORE_PRUNING)
            yield store


def _load(path: Path, memory: sqlite3.Connection, plan: Plan) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        if path.exists():
            with closing(sqlite3.connect(path)) as file:
                file.backup(memory)
        if memory.execute("PRAGMA integrity_check").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("it is damaged")
        opening = {"creator": lambda: memory, "poolclass": StaticPool}
        study = optuna.create_study(
            storage=optuna.storages.RDBStorage("sqlite://", opening),
            study_name=STUDY_NAME,
            direction="maximize"
            if plan.rules.objective == "score" and not plan.measure
            else "minimize",
            load_if_exists=True,
        )
        known = {trial_name(trial.number) for trial in study.trials}
        dict(study.user_attrs["plan"] if known else study.user_attrs)
    except Exception as error:  # Optuna raises what its parsers do, whatever that is
        cause = str(error).partition("\n")[0]
        raise _refusal(path, f"cannot be read ({cause})") from error
    # New trials would take these runs for their own.
    if strays := sorted({each.name for each in path.parent.glob("trial-*[0-9]")} - known):
        raise _refusal(path, f"has no record of {strays[0]}" if path.exists() else "is missing")
    return study


def _refusal(path: Path, problem: str) -> InputError:
    advice = "put back a copy, or choose another --run-dir"
    if any(path.parent.glob("trial-*")):
        advice += f"; its runs are untouched: `{command_text('compare', path.parent)}`"
    return InputError(f"{path} {problem}: {advice}")


def _check_plan(study: optuna.Study, plan: Plan, directory: Path) -> None:
    now = plan.identity()
    if "plan" not in study.user_attrs:
        study.set_user_attr("format", STUDY_FORMAT)
        study.set_user_attr("plan", now)
    if study.user_attrs.get("format") != STUDY_FORMAT:
        raise InputError(f"{directory / STUDY_FILE} needs a newer walker-tui")
    before = study.user_attrs["plan"]
    if changed := [key for key in now | before if now.get(key) != before.get(key)]:
        raise InputError(
            f"{directory} holds a sweep with another {changed[0]}: "
            "undo that change, or choose another --run-dir"
        )
