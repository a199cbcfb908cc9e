"""What must hold for a run, whatever has happened to it."""

import csv
import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from walker_tui.runs.checkpoint import read_checkpoint

ORPHAN_SECONDS = 60


def require(holds: object, claim: str) -> None:
    if not holds:
        raise AssertionError(f"not so: {claim}")


def has_gone(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def require_exit(children: list[psutil.Process]) -> None:
    deadline = time.monotonic() + ORPHAN_SECONDS
    while not all(map(has_gone, children)):
        require(time.monotonic() < deadline, "the children exit by themselves")
        time.sleep(0.02)


def saved_progress(run: Path) -> dict[str, Any]:
    """Also opens every other checkpoint of the run."""
    checkpoints = {file.name: read_checkpoint(file) for file in run.glob("*.safetensors")}
    return checkpoints["last.safetensors"].progress


def saved_steps(run: Path) -> int:
    return saved_progress(run)["counts"]["steps"]


def column(run: Path, name: str) -> list[float]:
    with (run / "progress.csv").open() as file:
        return [float(row[name]) for row in csv.DictReader(file)]


def require_same_bits(ours: Path, theirs: Path) -> None:
    require(ours.exists(), f"there is a {ours.name}")
    first, second = read_checkpoint(ours).tensors, read_checkpoint(theirs).tensors
    same = first.keys() == second.keys() and all(np.array_equal(first[k], second[k]) for k in first)
    require(same, f"{ours.name} has the unbroken run's bits")


def require_same_logs(broken: Path, unbroken: Path) -> None:
    logs = {(run / "training_log.csv").read_bytes() for run in (broken, unbroken)}
    require(len(logs) == 1, "the same log of episodes")
    require(column(broken, "update") == column(unbroken, "update"), "each update is logged once")


@dataclass(frozen=True)
class Record:
    """What a run has to show, all of which may only grow."""

    steps: int
    scores: list[dict[str, Any]]
    changes: list[dict[str, Any]]
    summary: dict[str, Any]
    text_log: bytes

    @classmethod
    def of(cls, run: Path) -> "Record":
        progress, summary, log = saved_progress(run), run / "summary.json", run / "train.log"
        try:
            ending = json.loads(summary.read_bytes())
        except (FileNotFoundError, ValueError):  # it has not ended, or the file was damaged
            ending = {}
        return cls(
            progress["counts"]["steps"],
            progress["stock_scores"],
            progress.get("changes", []),
            ending,
            log.read_bytes() if log.exists() else b"",
        )

    def require_grown_from(self, earlier: "Record") -> None:
        require(self.steps >= earlier.steps, "the checkpoint never goes back")
        require(all(score in self.scores for score in earlier.scores), "no score is lost")
        require(self.changes[: len(earlier.changes)] == earlier.changes, "no change is lost")
        require(self.text_log.startswith(earlier.text_log), "train.log only grows")
        require(b"Traceback" not in self.text_log, "train.log has no traceback")
        then, now = earlier.summary, self.summary
        require({*then.get("warnings", ())} <= {*now.get("warnings", ())}, "no warning is lost")
        checks = [each.get("validation_checks", 0) for each in (then, now)]
        require(checks[0] <= checks[1], "no validation is lost")
