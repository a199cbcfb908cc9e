"""Disturbs runs in many ways, and checks that they still end as unbroken ones do.

python scripts/torture.py mishaps [--rounds 3] [--seed 0] [--only sweep/kill]
python scripts/torture.py kills [--kills 100] [--seed 0]
python scripts/torture.py endurance [--steps 300M]

`mishaps` needs Linux. It moves into a mount namespace of its own, to make a small disk to fill.
"""

import argparse
import ctypes
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import psutil
import yaml
from torture_checks import (
    column,
    require,
    require_exit,
    require_same_bits,
    require_same_logs,
    saved_steps,
)
from torture_mishaps import MISHAPS, ON_A_SMALL_DISK
from torture_round import COMMAND, Round, Subject, TooLate

from walker_tui.errors import InputError
from walker_tui.runs.commands import Command, post_command
from walker_tui.runs.live import read_snapshot

TRAIN = [*COMMAND, "train", "--no-ui", "--until", "1000"]
LONGEST_LIFE_SECONDS = 0.6
SAVE_EVERY_SECONDS = 0.04
ISOLATED = ["unshare", "--map-root-user", "--mount"]
DISK = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs"]
PR_SET_CHILD_SUBREAPER = 36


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


def survive_kills(directory: Path, kills: int, seed: int, flags: list[str]) -> list[int]:
    """The saved step count after each kill."""
    broken, unbroken = directory / "broken", directory / "unbroken"
    generator, counts = random.Random(seed), []
    for _ in range(kills):
        children = live_and_die(broken, flags, generator.uniform(0.05, LONGEST_LIFE_SECONDS))
        counts.append(saved_steps(broken))
        require_exit(children)

    for start in (["--resume", str(broken)], ["--run-dir", str(unbroken), *flags]):
        status = subprocess.run([*TRAIN, *start], stdout=subprocess.DEVNULL).returncode
        require(status == 3, "the run ends with its budget")
    require_same_bits(broken / "last.safetensors", unbroken / "last.safetensors")
    require_same_logs(broken, unbroken)
    return counts


def subject_named(name: str, directory: Path, steps: str) -> Subject:
    """CartPole's physics is on the device, so its runs repeat, and its stock tests are short."""
    fixed = {"env": "CartPole-v1", "steps": steps, "until": 1000}
    rules = {"trials": 2, "seeds": 1, "confirm_seeds": 1, "prune": False}
    space = directory / "space.yaml"
    space.write_text(
        yaml.safe_dump({"set": fixed, "space": {"clip": {"low": 0.1, "high": 0.3}}} | rules)
    )
    train = ["train", "--seeds=1-2"] if name == "seeds" else ["train"]
    begin = [*train, *(f"--{key}={value}" for key, value in fixed.items()), "--run-dir"]
    go_on = [*train, "--resume"]
    if name == "sweep":
        begin = go_on = ["sweep", str(space), "--run-dir"]
    subject = Subject(begin, go_on, directory / f"unbroken-{name}")
    done = subprocess.run([*COMMAND, *begin, subject.unbroken], capture_output=True, cwd=directory)
    require(done.returncode == 3, f"the unbroken {name} ends with its budget: {done.stderr!r}")
    return subject


def outcome_of(mishap: Callable[[Round], None], ordeal: Round) -> str:
    try:
        mishap(ordeal)
    except TooLate:
        return "too late"
    except (AssertionError, InputError, subprocess.TimeoutExpired) as failure:
        print(f"{mishap.__name__}: {failure}", *ordeal.story, sep="\n    ", file=sys.stderr)
        ordeal.signal(psutil.Process().children(recursive=True), signal.SIGKILL)
        return "failed"
    return "passed"


def survive_mishaps(directory: Path, rounds: int, seed: int, steps: str, only: str) -> bool:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # Started in the background, it would hand these on to the trainers as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    (disk := directory / "disk").mkdir()
    has_disk = "TORTURE_IS_ISOLATED" in os.environ and not subprocess.run([*DISK, disk]).returncode
    # Caches and rescued runs go with the rest.
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "TMPDIR"):
        os.environ[name] = tempfile.mkdtemp(dir=directory)
    total: Counter[str] = Counter()
    for name, mishaps in MISHAPS.items():
        chosen = [each for each in mishaps if re.search(only, f"{name}/{each.__name__}")]
        subject = subject_named(name, directory, steps) if chosen else None
        for mishap in chosen:
            kind, counts = f"{name}/{mishap.__name__}", Counter[str]()
            for number in range(rounds):
                ordeal = Round(subject, disk / "broken", random.Random(f"{seed} {kind} {number}"))
                can_run = has_disk or mishap not in ON_A_SMALL_DISK
                counts[
                    outcome_of(mishap, ordeal) if can_run else "not run, for want of a disk"
                ] += 1
                for folder in disk.iterdir():
                    shutil.rmtree(folder)
            print(f"{kind:<34} {_tally(counts)}", flush=True)
            total += counts
    print(f"{'in all':<34} {_tally(total)}")
    if has_disk:
        subprocess.run(["umount", disk], check=True)
    return total["passed"] > 0 and not total["failed"]


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.items())


def isolate() -> None:
    """If the machine refuses, it has said why, and the mishaps that need a disk are not run."""
    if (
        "TORTURE_IS_ISOLATED" not in os.environ
        and not subprocess.run([*ISOLATED, "true"]).returncode
    ):
        os.environ["TORTURE_IS_ISOLATED"] = "1"
        os.execvp(ISOLATED[0], [*ISOLATED, sys.executable, *sys.argv])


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
    parser.add_argument("trial", choices=["mishaps", "kills", "endurance"])
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=3, help="of each kind of mishap")
    parser.add_argument("--only", default="", help="a regular expression for the kinds to try")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps")
    arguments = parser.parse_args()
    if arguments.trial == "mishaps":
        isolate()
    with tempfile.TemporaryDirectory() as directory:
        if arguments.trial == "mishaps":
            choices = arguments.rounds, arguments.seed, arguments.steps or "600k", arguments.only
            sys.exit(0 if survive_mishaps(Path(directory), *choices) else 1)
        if arguments.trial == "endurance":
            endure(Path(directory), arguments.steps or "300M")
            return
        flags = ["--steps", arguments.steps or "15M"]
        counts = survive_kills(Path(directory), arguments.kills, arguments.seed, flags)
    print(f"{len(counts)} kills, at {len(set(counts))} different steps up to {counts[-1]:,}.")
    print("Every checkpoint loaded, and the run ended with the unbroken one's bits and logs.")


if __name__ == "__main__":
    main()
