"""How tests/fixtures/released was made. It runs on the released code only, commit a1c5d78:

    cd EMPTY_FOLDER; PYTHONPATH=RELEASED_CHECKOUT python record.py

Those files stand for what users have stored, so never make them again with later code.
"""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from threading import Event
from unittest.mock import patch

import numpy as np
from walker_tui.engine.control import Control
from walker_tui.engine.ppo import PPOTrainer
from walker_tui.study.experiments.batch import Batch
from walker_tui.study.experiments.plan import read_plan
from walker_tui.study.experiments.store import open_study
from walker_tui.study.experiments.sweep import Sweep

import walker_tui
from walker_tui.cli import COMMANDS
from walker_tui.config.preset_files import preset_names
from walker_tui.config.request import flattened, make_request
from walker_tui.config.schema import Config
from walker_tui.runs.commands import Command

SMALL = {"hidden": [8], "num_envs": 2, "update_interval": 64, "mini_batch_size": 32, "steps": 192}
RUNS = {
    "laser": ("laser", {"laser_activate_after": 5, "laser_range": 0.3, "lr": 0.02}),
    "rainbow": (
        "rainbow-cartpole",
        {"rainbow": {"buffer_size": 128, "learning_starts": 64, "atoms": 5}},
    ),
    "connect-four": (
        "connect-four",
        {"hidden": [4], "self_play": {"pool_size": 1, "pool_interval": 64, "match_interval": 128}},
    ),
}
SPACE = """\
set: {env: CartPole-v1, hidden: [4], num_envs: 2, update_interval: 64, steps: 192}
space:
  lr: {low: 1e-4, high: 1e-2, log: true}
  reward.normalise: [true, false]
trials: 3
seeds: 1
confirm_seeds: 1
"""


def write(name, document):
    Path(name).write_text(json.dumps(document, indent=1) + "\n")


def flags_of(command):
    help_page = subprocess.check_output([sys.executable, "-m", "walker_tui", command, "--help"])
    return sorted(set(re.findall(r"(?<![\w`-])--?[a-z][a-z-]*", help_page.decode())))


def record_names():
    defaults = flattened(Config().model_dump(mode="json"))

    def changes(preset):
        values = flattened(make_request(preset, {}).config().model_dump(mode="json"))
        return {key: value for key, value in values.items() if defaults.get(key, ...) != value}

    presets = {name: changes(name) for name in preset_names()}
    flags = {command: flags_of(command) for command in COMMANDS}
    write("names.json", {"defaults": defaults, "presets": presets, "flags": flags})


def record_runs():
    random, known = np.random.default_rng(0), {}
    for name, (preset, changes) in RUNS.items():
        walker_tui.train(preset, run_dir=f"runs/{name}", **SMALL | changes)
        policy, masks = walker_tui.load_policy(f"runs/{name}"), None
        if name == "connect-four":
            filled = np.arange(6)[:, None] >= random.integers(7, size=(16, 1, 7))
            mine = random.random((16, 6, 7)) < 0.5
            observations = np.stack([filled & mine, filled & ~mine], -1).astype(int)
            masks = (~filled[:, 0]).astype(int).tolist()
        else:
            observations = random.normal(size=(16, policy.observations.size)).round(2)
        actions, _ = policy.predict(observations, action_masks=masks)
        known[name] = {"observations": observations.tolist(), "masks": masks}
        known[name]["actions"] = actions.tolist()
    Path("actions.json").write_text(json.dumps(known, separators=(",", ":")) + "\n")


class StoppingRunner:
    """As Ctrl-C would, it stops the sweep in the first update of the second trial."""

    slots, stopping = 1, Event()

    def run(self, job, watch):
        control, iterate = Control(job.request, job.run_dir), PPOTrainer.iterate

        def stop_and_iterate(*arguments):
            if job.run_dir.parent.name == "trial-001":
                self.stopping.set()
                control.send(Command("stop"))
            return iterate(*arguments)

        with patch.object(PPOTrainer, "iterate", stop_and_iterate):
            summary = control.start().result()
        watch(control.snapshot)
        return summary


def record_sweep():
    Path("space.yaml").write_text(SPACE)
    plan, runner = read_plan(Path("space.yaml"), {}), StoppingRunner()
    with open_study(plan, Path("sweep")) as study:
        Sweep(plan, study, Batch(runner, Path("sweep"), runner.stopping)).run()
    with closing(sqlite3.connect("sweep/study.db")) as database:  # the same rows in less room
        database.executescript("PRAGMA page_size = 512; VACUUM")


if __name__ == "__main__":
    record_names()
    record_runs()
    record_sweep()
