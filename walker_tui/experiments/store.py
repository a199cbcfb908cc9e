"""A sweep's Optuna study, kept in its directory."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import optuna
from filelock import FileLock, Timeout
from sqlalchemy.exc import DatabaseError

from walker_tui.errors import InputError
from walker_tui.experiments.plan import Plan
from walker_tui.experiments.ranking import KEPT_PERCENT, TRIALS_BEFORE_PRUNING
from walker_tui.runs.directory import LOCK, check_vacant

STUDY_FILE, STUDY_NAME = "study.db", "sweep"
STUDY_FORMAT = 1


@contextmanager
def open_study(plan: Plan, directory: Path) -> Iterator[optuna.Study]:
    """Makes it, or goes on with it, and keeps other sweeps out meanwhile."""
    check_vacant(directory)
    if not (directory / STUDY_FILE).exists() and any(directory.glob("trial-*")):
        raise InputError(f"{directory} holds trials, but not their {STUDY_FILE}: choose another")
    directory.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(directory / LOCK).acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"{directory} is in use by another sweep") from error
    with lock:
        study = _load(directory / STUDY_FILE, plan)
        study.pruner = optuna.pruners.PercentilePruner(KEPT_PERCENT, TRIALS_BEFORE_PRUNING)
        yield study


def _load(path: Path, plan: Plan) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    # The URL only names the dialect: a path in it would need its ?, % and { escaped.
    opening = {"creator": lambda: sqlite3.connect(path, check_same_thread=False)}
    try:
        study = optuna.create_study(
            storage=optuna.storages.RDBStorage(f"sqlite:///{STUDY_FILE}", opening),
            study_name=STUDY_NAME,
            direction="maximize" if plan.rules.objective == "score" else "minimize",
            load_if_exists=True,
        )
    except (DatabaseError, RuntimeError) as error:
        raise InputError(f"{path}: cannot be opened: {str(error).splitlines()[0]}") from error

    now = plan.identity()
    if "plan" not in study.user_attrs:
        study.set_user_attr("format", STUDY_FORMAT)
        study.set_user_attr("plan", now)
    if study.user_attrs["format"] != STUDY_FORMAT:
        raise InputError(f"{path} needs a newer walker-tui")
    before = study.user_attrs["plan"]
    if changed := [key for key in now | before if now.get(key) != before.get(key)]:
        raise InputError(
            f"{path.parent} holds a sweep with another {changed[0]}: "
            "undo that change, or choose another --run-dir"
        )
    return study
