"""Kills a run again and again, and checks that it still ends as an unbroken one does.

python scripts/torture.py kills [--kills 100] [--seed 0]
python scripts/torture.py endurance [--steps 300M]
"""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import psutil

from walker_tui.runs.checkpoint import read_checkpoint
from walker_tui.runs.commands import Command, post_command
from walker_tui.runs.live import read_snapshot

TRAIN = [sys.executable, "-m", "walker_tui", "train", "--no-ui", "--until", "1000"]
LONGEST_LIFE_SECONDS = 0.6
SAVE_EVERY_SECONDS = 0.04
ORPHAN_SECONDS = 60


def require(holds: bool, claim: str) -> None:
    if not holds:
        raise AssertionError(f"not so: {claim}")


def saved_steps(run: Path) -> int:
    """Also opens every other checkpoint of the run."""
    checkpoints = {file.name: read_checkpoint(file) for file in run.glob("*.safetensors")}
    return checkpoints["last.safetensors"].progress["counts"]["steps"]


def live_and_die(run: Path, flags: list[str], seconds: float) -> list[psutil.Process]:
    """Trains for a moment, with saves asked for all the while, so that kills land in them too."""
    start = ["--resume", str(run)] if run.exists() else ["--run-dir", str(run), *flags]
    with subprocess.Popen([*TRAIN, *start], stdout=subprocess.PIPE, text=True) as trainer:
        require(any(line.startswith("Training") for line in trainer.stdout), "the run starts")
        children, end = psutil.Process(trainer.pid).children(), time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            post_command(run, Command("save"))
            time.sleep(min(left, SAVE_EVERY_SECONDS))
        trainer.kill()
    return children


def has_gone(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def survive_kills(directory: Path, kills: int, seed: int, flags: list[str]) -> list[int]:
    """The saved step count after each kill."""
    broken, unbroken = directory / "broken", directory / "unbroken"
    generator, counts = random.Random(seed), []
    for _ in range(kills):
        children = live_and_die(broken, flags, generator.uniform(0.05, LONGEST_LIFE_SECONDS))
        counts.append(saved_steps(broken))
        deadline = time.monotonic() + ORPHAN_SECONDS
        while not all(map(has_gone, children)):
            require(time.monotonic() < deadline, "the children exit by themselves")
            time.sleep(0.02)

    for start in (["--resume", str(broken)], ["--run-dir", str(unbroken), *flags]):
        status = subprocess.run([*TRAIN, *start], stdout=subprocess.DEVNULL).returncode
        require(status == 3, "the run ends with its budget")
    ours, theirs = (read_checkpoint(run / "last.safetensors").tensors for run in (broken, unbroken))
    require(all(np.array_equal(ours[name], theirs[name]) for name in theirs), "the same bits")
    logs = {(run / "training_log.csv").read_bytes() for run in (broken, unbroken)}
    require(len(logs) == 1, "the same log of episodes")
    require(column(broken, "update") == column(unbroken, "update"), "each update is logged once")
    return counts


def column(run: Path, name: str) -> list[float]:
    with (run / "progress.csv").open() as file:
        return [float(row[name]) for row in csv.DictReader(file)]


def endure(directory: Path, steps: str) -> None:
    subprocess.run([*TRAIN, "--steps", steps, "--run-dir", str(directory / "long")])
    for name in ("process_mb", "steps_per_second"):
        tenths = np.array_split(column(directory / "long", name), 10)
        print(f"{name}, the median of each tenth:", *(f"{median(part):.0f}" for part in tenths))
    snapshot = read_snapshot(directory / "long")
    print(
        f"Saving took {snapshot.phase_seconds['saving'] / snapshot.train_seconds:.2%} of the time"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=["kills", "endurance"])
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        if arguments.trial == "endurance":
            endure(Path(directory), arguments.steps or "300M")
            return
        flags = ["--steps", arguments.steps or "15M"]
        counts = survive_kills(Path(directory), arguments.kills, arguments.seed, flags)
    print(f"{len(counts)} kills, at {len(set(counts))} different steps up to {counts[-1]:,}.")
    print("Every checkpoint loaded, and the run ended with the unbroken one's bits and logs.")


if __name__ == "__main__":
    main()
