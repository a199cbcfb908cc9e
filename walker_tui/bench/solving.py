"""The time to a stock score of 300, with the real command as a process of its own."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from walker_tui.bench.figures import Figure
from walker_tui.bench.setting import Setting
from walker_tui.errors import WalkerError
from walker_tui.runs.directory import SUMMARY

BUDGET_ENDED_FIRST = 3


def _solve(seed: int, device: str | None) -> dict[str, Any]:
    flags = ["--config=quick", f"--seed={seed}", "--backend=opencl", "--no-ui"]
    if device is not None:
        flags.append(f"--device={device}")
    with tempfile.TemporaryDirectory() as run:
        command = [sys.executable, "-m", "walker_tui", "train", *flags, f"--run-dir={run}"]
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        seconds = time.perf_counter() - started
        if done.returncode not in (0, BUDGET_ENDED_FIRST):
            raise WalkerError(f"seed {seed} failed: {done.stderr.strip()}")
        return {"process_seconds": seconds, **json.loads(Path(run, SUMMARY).read_bytes())}


def solve(setting: Setting) -> Iterator[Figure]:
    setting.trainer()  # fills the kernel cache
    runs = [_solve(seed, setting.device_choice) for seed in range(1, setting.seeds + 1)]
    solved = f"{sum(run['solved'] for run in runs)} of {len(runs)} seeds solved"
    yield Figure("To 300: the whole process", "s", [run["process_seconds"] for run in runs], solved)
    for name, key, unit in [
        ("training alone", "train_seconds", "s"),
        ("device evaluations and stock tests", "test_seconds", "s"),
        ("steps", "steps", "steps"),
        ("stock score", "best_score", ""),
    ]:
        yield Figure(f"To 300: {name}", unit, [run[key] for run in runs])
