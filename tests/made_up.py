"""A run that never trained, for the tests of what shows one."""

import math
import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from walker_tui.cl.usage import DeviceUsage
from walker_tui.runs.files import write_atomically
from walker_tui.runs.snapshot import Notice, Platform, Snapshot, StockScore, Validation


def made_up_run():
    share = np.linspace(0.01, 1, 100)
    history = {
        "steps": 12e6 * share,
        "training_return": 310 - 420 * np.exp(-6 * share),
        "training_return_std": 70 - 50 * share,
        "episode_length": 1200 - 600 * share,
        "policy_loss": 0.01 * np.sin(20 * share),
        "value_loss": np.exp(-3 * share),
        "steps_per_second": 9e5 + 0 * share,
    }
    score = StockScore(318.5, 4.2, 100, 6_000_000, 17.0, 320.1)
    return Snapshot(
        "BipedalWalker-v3",
        1,
        state="training",
        run_dir="runs/example",
        steps=12_000_000,
        step_budget=30_000_000,
        budget_used=0.4,
        seconds=25,
        seconds_left=20,
        metrics=dict.fromkeys(["approx_kl", "entropy", "explained_variance", "lr"], math.nan)
        | {name: float(series[-1]) for name, series in history.items()},
        tunables={"lr": 1e-3, "entropy_coef": 0, "clip": 0.2},
        history={name: tuple(series.tolist()) for name, series in history.items()},
        phase_seconds={"collecting": 9.0, "learning": 6.0, "testing": 8.0},
        solved_score=300,
        scores=(score,),
        best=score,
        solved=score,
        platform=Platform("opencl", "opencl", "A processor"),
        usage=DeviceUsage(
            {"rollout": 2_400_000, "weights": 50_000}, 3_000_000, 0, 10, 9, 2, 0.1, 10**7
        ),
        process_bytes=280_000_000,
        cpu_percent=190,
        validation=Validation("passed", 12, 2e-5, "policy loss"),
        notices=(Notice(1, 0.0, "Stock score 318.5 at step 6,000,000, solved", False),),
    )


def store(snapshot, run="runs/example", age=-3600):
    """As if this process had written it `age` seconds ago. By default it stays fresh."""
    run = Path(run)
    run.mkdir(parents=True, exist_ok=True)
    stats = replace(snapshot, pid=os.getpid(), updated_at=time.time() - age).to_json()
    write_atomically(run / "live_stats.json", stats, durable=False)
    return run
