import asyncio
import csv
import json
import os
import subprocess
import sys
import time
from contextlib import closing
from functools import cache
from pathlib import Path

import hypothesis
import numpy as np
from textual.events import Key

from walker_tui.cl.device import Device
from walker_tui.cl.runtime import all_devices
from walker_tui.config.request import Request, from_values
from walker_tui.engine.evaluation.episodes import Scorer
from walker_tui.engine.policy import Policy
from walker_tui.engine.run.control import Control
from walker_tui.envs.device_env import device_env_for
from walker_tui.envs.facts import ENDLESS_STEPS
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.host.making import describe
from walker_tui.networks.initialisation import uniform_weights
from walker_tui.networks.normaliser import Normaliser
from walker_tui.plugins import all_algorithms
from walker_tui.runs.checkpoint import read_checkpoint
from walker_tui.tasks.walker.ids import WALKER

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "walker_tui"]
# At this rate the policy stays limp, so that its stock episodes are short.
TINY = {"num_envs": 32, "update_interval": 2048, "steps": 10_240, "max_steps": 40, "lr": 1e-5}
ENDLESS = TINY | {"steps": 10**12, "lr": 1e-9}
POLE = {"env": "CartPole-v1", "steps": 16_384}  # too short to learn, so its tests are short too
# Two updates in this process, with no kernel to compile.
BRIEF = {"num_envs": 3, "update_interval": 96, "steps": 192, "backend": "torch", "vector": "sync"}
PATIENCE_SECONDS = 120  # only so that a hang ends; no test measures speed
REPEATABLE = hypothesis.settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)


def on_device(env=WALKER, laser=None):
    return device_env_for(describe(EnvRecipe(env, variant=laser)))


@cache
def opened(index=0, lanes=None):
    """Each device is opened once in a process, so that it keeps the programs that it has built."""
    assert all_devices(), "no OpenCL device: see `walker-tui doctor`"
    return Device(all_devices()[index], lanes)


def failures(findings):
    return [finding.name for finding in findings if not finding.passed]


def training_returns(run):
    return [float(row["training_return"]) for row in read_rows(Path(run, "training_log.csv"))]


def as_flags(settings):
    return [f"--set={key}={value}" for key, value in settings.items()]


def run_cli(*arguments, **environment):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        timeout=5 * PATIENCE_SECONDS,
    )


def control_for(settings):
    return Control(Request(from_values(settings, "a test")), Path("run"))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def read_json(path):
    return json.loads(Path(path).read_text())


def read_rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def last(run):
    return read_checkpoint(Path(run, "last.safetensors"))


def screen_text(app):
    return "".join(f"{strip.text.rstrip()}\n" for strip in app.screen._compositor.render_strips())


async def eventually(pilot, condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, screen_text(pilot.app)
        await asyncio.sleep(0.05)


async def press(pilot, *keys):
    """`pilot.press` waits for an idle processor, which training never leaves."""
    for key in keys:
        pilot.app.post_message(Key(key, None))
        await pilot.pause(0.05)


async def shown(pilot, text):
    await eventually(pilot, lambda: text in screen_text(pilot.app))


def same_tensors(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[k], second[k]) for k in first)


def play_episode(policy, seed):
    with closing(Scorer(policy.recipe, seed, ENDLESS_STEPS)) as scorer:
        return scorer.play(policy, seed)


def untrained_policy(env, **settings):
    """With random weights, and without a run."""
    request = Request(from_values({"env": env, "hidden": [16] * 3, **settings}, "test"))
    config, facts = request.config(), describe(request.recipe())
    algorithm = all_algorithms()[config.algorithm]
    networks = algorithm.architecture(facts, config)
    return Policy(
        facts.recipe,
        networks,
        uniform_weights(networks, np.random.default_rng(0)),
        Normaliser.identity(networks.inputs, is_on=False),
        facts.observations,
        facts.actions,
        algorithm.name,
        algorithm.search_settings(config),
    )
