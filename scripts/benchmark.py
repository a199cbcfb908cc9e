"""Measures the figures in docs/performance.md that `walker-tui bench` does not.

    python scripts/benchmark.py PART... [--seeds 10]

Run it on an otherwise idle machine.
Every run is the real command, in a process of its own.
"""

import argparse
import csv
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from perfect_play import losing_probabilities
from pseudo_terminal import Terminal

from walker_tui import load_policy
from walker_tui.bench.setting import Setting
from walker_tui.cl.choice import DeviceWish
from walker_tui.engine.evaluation.device_scores import TEST_EPISODES
from walker_tui.engine.evaluation.evaluator import FIRST_TEST_SEED
from walker_tui.engine.evaluation.stock_players import StockPlayers
from walker_tui.engine.training.device_trial import open_training_device
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.host.making import describe
from walker_tui.runs.checkpoint import read_checkpoint
from walker_tui.runs.history import history_files
from walker_tui.tasks.walker.design import RANGES, Design
from walker_tui.tasks.walker.ids import CUSTOM_WALKER

COMMAND = [sys.executable, "-m", "walker_tui"]
REPEATS = 3
APP_STEPS, CUSTOM_STEPS = "9M", 15_000_000
OBSTACLES = ("stumps", "stairs", "pits")
CUSTOM_EPISODES = 200  # with 100, the scores of a walker that often falls differ by 15 by chance
SMALL_ENVS = {  # with the stock score that each should reach
    "LunarLander-v3": 260,
    "LunarLanderContinuous-v3": 260,
    "Pendulum-v1": -170,
    "Acrobot-v1": -90,
    "MountainCar-v0": -115,
    "MountainCarContinuous-v0": 90,
    "Taxi-v4": 7.3,
    "FrozenLake-v1": 0.7,
}
FIRST_LOOK = 10  # episodes, after which a policy that is plainly too poor is passed over
PPO_PRESETS = ("cartpole", "lunarlander", "lunarlander-continuous")
RAINBOW_PRESETS = ("rainbow-cartpole", "rainbow-acrobot", "rainbow-lunarlander")
ZERO_RUNS = {  # the seconds to train for, and the flags of `eval`
    "alphazero-tictactoe": (10, "--episodes=20"),
    "muzero-tictactoe": (60, "--episodes=20"),
    "muzero-cartpole": (60,),
    "muzero-connect-four": (600, "--opponent=4", "--episodes=200"),
    "chess": (600, "--episodes=200"),
}
EXAMPLE_SWEEP = Path(__file__).resolve().parent.parent / "examples/sweep.yaml"


def run_headless(*flags: str) -> dict:
    """The run's summary, with the process's wall time, status and peak memory."""
    run = tempfile.mkdtemp(dir=".")
    started = time.perf_counter()
    command = [*COMMAND, "train", "--no-ui", "--run-dir", run, *flags]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    measured = {"process_seconds": time.perf_counter() - started, "status": status}
    summary = json.loads(Path(run, "summary.json").read_text())
    return summary | measured | {"peak_mb": usage.ru_maxrss / 1024}


def rescore(summary: dict, *flags: str) -> dict:
    command = [*COMMAND, "eval", summary["run_dir"], "--json", *flags]
    return json.loads(subprocess.check_output(command))


def report(title: str, rows: list[dict[str, float]]) -> None:
    print(f"\n{title}\n{'':8}" + "".join(f"{name:>16}" for name in rows[0]))
    lines = [(str(number), row.values()) for number, row in enumerate(rows, 1)]
    for measure in (min, median, max):
        lines.append((measure.__name__, [measure(row[name] for row in rows) for name in rows[0]]))
    for label, values in lines:
        print(f"{label:8}" + "".join(f"{value:16.4g}" for value in values), flush=True)


def full(seeds: range) -> None:
    rows = []
    for seed in seeds:
        run = run_headless("--seed", str(seed))
        final = run["stock_scores"][-1]
        rows.append(
            {
                "process s": run["process_seconds"],
                "best score": run["best_score"],
                "final score": final["mean"],
                "transfer gap": abs(final["mean"] - final["device_mean"]),
                "k steps/s": run["steps_per_second"] / 1e3,
                "validation %": 100 * run["validation_seconds"] / run["train_seconds"],
                "peak MB": run["peak_mb"],
            }
        )
    report("train, by seed", rows)


def five_minutes(seeds: range) -> None:
    rows = []
    for seed in seeds:
        run = run_headless("--seed", str(seed), "--minutes", "5")
        scores = {"best score": run["best_score"], "device score": run["device_score"]}
        rows.append({"M steps": run["steps"] / 1e6, **scores, "eval": rescore(run)["mean"]})
    report("train --minutes 5, by seed", rows)


def hardcore(seeds: range, *flags: str) -> None:
    rows = []
    for seed in seeds:
        run = run_headless("--env", "BipedalWalkerHardcore-v3", "--seed", str(seed), *flags)
        played = rescore(run)
        rows.append(
            {
                "process s": run["process_seconds"],
                "M steps": run["steps"] / 1e6,
                "solved at s": run["solved_seconds"] or math.nan,
                "best score": run["best_score"],
                "device score": run["device_score"],
                "eval": played["mean"],
                "eval finishes": played["endings"].get("finished", 0),
            }
        )
        print(seed, {place: counts["fell"] for place, counts in played["places"].items()})
    report(f"Hardcore {' '.join(flags)}, by seed", rows)


def half_hour(seeds: range) -> None:
    hardcore(seeds, "--minutes", "30")


def presets(seeds: range, names: tuple[str, ...] = PPO_PRESETS) -> None:
    for name in names:
        runs = [run_headless("--config", name, "--seed", str(seed)) for seed in seeds]
        rows = [
            {
                "process s": run["process_seconds"],
                "solved at s": run["solved_seconds"] or math.nan,
                "k steps/s": run["steps_per_second"] / 1e3,
                "eval": rescore(run)["mean"],
            }
            for run in runs
        ]
        report(f"train --config {name}, by seed", rows)


def seconds_to(score: float, run: Path, facts: EnvFacts, players: StockPlayers) -> float:
    """The training time of the first policy in the run's history with that stock score."""
    seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + TEST_EPISODES)
    for file in history_files(run)[1:]:
        scores = []
        with closing(players.play(load_policy(file), facts, seeds)) as episodes:
            for episode in episodes:
                scores.append(episode.score)
                hope = np.mean(scores) + 2 * np.std(scores) / len(scores) ** 0.5
                if len(scores) >= FIRST_LOOK and hope < score:
                    break
        if np.mean(scores) >= score:
            return read_checkpoint(file).progress["seconds"]["training"]
    return math.inf


def small_envs(seeds: range) -> None:
    for env, score in SMALL_ENVS.items():
        run_headless("--env", env, "--steps", "1")  # fills the kernel cache
        runs = [run_headless("--env", env, "--seed", str(seed)) for seed in seeds]
        facts = describe(EnvRecipe(env))
        with closing(StockPlayers()) as players:
            rows = [
                {
                    "process s": run["process_seconds"],
                    "best score": run["best_score"],
                    "transfer gap": abs(run["best_score"] - run["device_score"]),
                    "training s": run["train_seconds"],
                    f"s to {score}": seconds_to(score, Path(run["run_dir"]), facts, players),
                }
                for run in runs
            ]
        report(f"train --env {env}, by seed", rows)


def rainbow(seeds: range) -> None:
    presets(seeds, RAINBOW_PRESETS)


def games(seeds: range) -> None:
    for env, search in {"tictactoe_v3": 9, "connect_four_v3": 4}.items():
        rows = []
        for seed in seeds:
            run = run_headless("--env", env, "--seed", str(seed))
            row = {"process s": run["process_seconds"]}
            for plies, episodes in {0: 1000, search: 200}.items():
                scores = rescore(run, f"--opponent={plies}", f"--episodes={episodes}")["scores"]
                for result, score in {"won": 1, "lost": -1}.items():
                    row[f"% {result}, {plies} ply"] = 100 * scores.count(score) / episodes
            if env == "tictactoe_v3":
                row["can lose"] = max(losing_probabilities(load_policy(run["run_dir"]))["worst"])
            rows.append(row)
        report(f"train --env {env}, by seed", rows)


def zero(seeds: range) -> None:
    for preset, (seconds, *flags) in ZERO_RUNS.items():
        rows = []
        for seed in seeds:
            run = run_headless("--config", preset, f"--seed={seed}", f"--minutes={seconds / 60}")
            scores = np.array(rescore(run, *flags)["scores"])
            row = {"k steps/s": run["steps_per_second"] / 1e3, "peak MB": run["peak_mb"]}
            row |= {"eval": scores.mean()}
            policy = load_policy(run["run_dir"])
            if policy.rules:
                row |= {"% won": 100 * np.mean(scores > 0), "% lost": 100 * np.mean(scores < 0)}
            if policy.env == "tictactoe_v3":
                for name, player in {"": policy, ", bare": policy.with_simulations(0)}.items():
                    row[f"can lose{name}"] = max(losing_probabilities(player)["worst"])
            rows.append(row)
        report(f"train --config {preset} for {seconds} s, by seed", rows)


def sweep(_: range) -> None:
    command = [*COMMAND, "sweep", str(EXAMPLE_SWEEP), "--no-ui", "--run-dir=sweep"]
    started, megabytes = time.perf_counter(), []
    with psutil.Popen(command) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                megabytes.append(sum(each.memory_info().rss for each in family) / 1e6)
            time.sleep(1)
    seconds = time.perf_counter() - started
    runs = [json.loads(path.read_text()) for path in Path("sweep").glob("*/*/summary.json")]
    in_runs = sum(run["train_seconds"] + run["test_seconds"] for run in runs)
    print(f"\n{len(runs)} runs in {seconds:.0f} s, of which {in_runs:.0f} s trained or tested")
    print("MB, by fifths:", *(f"{median(part):.0f}" for part in np.array_split(megabytes, 5)))


def laser(seeds: range) -> None:
    rows = []
    for seed in seeds:
        row = {}
        for name in ("laser", "walker"):
            played = rescore(run_headless("--config", name, "--seed", str(seed)))
            crossings = [
                n for n, s in zip(played["lengths"], played["scores"], strict=True) if s > 280
            ]
            row |= {
                f"{name} finishes": played["endings"]["finished"],
                f"{name} steps": median(crossings),
            }
        rows.append(row)
    report("Of 100 episodes on Box2D, and the median crossing, by seed", rows)


def train_in_turns(trainers: list) -> list[float]:
    """The seconds that each takes over the whole budget."""
    most, steps_each = trainers[0].queueing
    updates, seconds = CUSTOM_STEPS // steps_each, [0.0] * len(trainers)
    for first in range(0, updates, most):
        shares = [number / updates for number in range(first, min(first + most, updates))]
        for place, trainer in enumerate(trainers):
            started = time.perf_counter()
            trainer.iterate_many(first, shares)
            seconds[place] += (time.perf_counter() - started) * (first > 0)  # the first compiles
    return seconds


def compare_physics(design: Design, seed: int) -> dict[str, float]:
    """Its scores on both sides, and its speed over that of the stock walker on like ground."""
    ground = {name: float(design.has_obstacles) for name in OBSTACLES}
    with ExitStack() as cleanups:
        setting = Setting(open_training_device(DeviceWish(None)), None, 1, 1, cleanups)
        ours, stock = (
            setting.trainer(env=CUSTOM_WALKER, env_kwargs=each, seed=seed)
            for each in (design.changes, ground)
        )
        own_seconds, stock_seconds = train_in_turns([ours, stock])
        policy, players = ours.policy(), cleanups.enter_context(closing(StockPlayers()))
        on_device = np.mean([each.score for each in ours.evaluate_on_device(policy, 4096, 0)])
        played = players.play(policy, ours.resources.facts, range(CUSTOM_EPISODES))
        scores = [each.score for each in played]
    return {
        "Box2D score": np.mean(scores),
        "device score": on_device,
        "gap": abs(np.mean(scores) - on_device),
        "standard error": np.std(scores) / math.sqrt(CUSTOM_EPISODES),
        "speed over stock": stock_seconds / own_seconds,
    }


def custom(seeds: range) -> None:
    """Each seed draws a body and a world. The even ones have obstacles."""
    rows = []
    for seed in seeds:
        random = np.random.default_rng(seed)
        drawn = {name: round(random.uniform(*each[:2]), 2) for name, each in RANGES.items()}
        design = Design(**drawn | (dict.fromkeys(OBSTACLES, 0.0) if seed % 2 else {}))
        print(seed, design.changes, flush=True)
        rows.append(compare_physics(design, seed))
        print(*(f"{name} {value:.4g};" for name, value in rows[-1].items()), flush=True)
    report("CustomWalker, by seed", rows)


def modify(_: range) -> None:
    rows = []
    for _repeat in range(REPEATS):
        with Terminal([*COMMAND, "train", "--until", "1000"]) as terminal:
            terminal.seconds_until(rb"passed")
            terminal.press("m")
            terminal.seconds_until(rb"The body")
            pressed = time.perf_counter() - terminal.started
            terminal.press("\x1b[C\r")
            terminal.seconds_until(rb"CustomWalker")
            rows.append({"first update s": terminal.seconds_until(rb"\dk of \d") - pressed})
    report("From applying a change of the walker", rows)


def start(_: range) -> None:
    rows = []
    for _repeat in range(REPEATS):
        row = {}
        environment = {"XDG_CACHE_HOME": tempfile.mkdtemp(dir=Path.cwd())}
        for cache in ("cold", "warm"):
            with Terminal([*COMMAND, "train"], environment) as terminal:
                row[f"{cache} frame s"] = terminal.seconds_until(rb"Progress")
                row[f"{cache} update s"] = terminal.seconds_until(rb"\d[kM] of \d")
        with Terminal([*COMMAND, "replay"]) as terminal:
            row["replay frame s"] = terminal.seconds_until(rb"m  step")
        rows.append(row)
    report("Start-up in the app", rows)


def respond(_: range) -> None:
    rows = []
    for _repeat in range(REPEATS):
        with Terminal([*COMMAND, "train", "--until", "1000"]) as terminal:
            terminal.seconds_until(rb"passed")
            row = {}
            for key, effect in {"s": rb"Saved", "p": rb"paused", "l": rb"Learning rate"}.items():
                pressed = time.perf_counter() - terminal.started
                terminal.press(key)
                row[f"key {key} ms"] = 1000 * (terminal.seconds_until(effect) - pressed)
        for name, flags in {"app": [], "host": ["--no-ui", "--set=env_backend=gymnasium"]}.items():
            with Terminal([*COMMAND, "train", *flags]) as terminal:
                signalled = terminal.seconds_until(rb"\d[kM] (of|steps)")
                terminal.process.terminate()
                terminal.wait()
                row[f"{name} SIGTERM s"] = time.perf_counter() - terminal.started - signalled
        rows.append(row)
    report("From a key to its effect, and from a signal to the exit", rows)


def median_rate(run: Path) -> float:
    with (run / "progress.csv").open() as file:
        rates = [float(row["steps_per_second"]) for row in csv.DictReader(file)]
    return median(rates[len(rates) // 2 :])  # by then, start-up's imports are over


def without_app(flags: list[str]) -> float:
    run = Path(tempfile.mkdtemp(dir="."))
    with Terminal([*COMMAND, "train", "--no-ui", "--run-dir", str(run), *flags]) as terminal:
        terminal.seconds_until(rb"stock episode")
    return median_rate(run)


def in_app(flags: list[str], size: tuple[int, int], keys: str = "") -> tuple[float, float]:
    """Steps a second, and the walker's frames a second."""
    run = Path(tempfile.mkdtemp(dir="."))
    with Terminal([*COMMAND, "train", "--run-dir", str(run), *flags], size=size) as terminal:
        started = terminal.seconds_until(rb"m  step")
        terminal.press(keys)
        frames = 0
        while terminal.next_drawn(rb"m  step|stock episode") == b"m  step":
            frames += 1
        ended = time.perf_counter() - terminal.started
    return median_rate(run), frames / (ended - started)


def app(_: range) -> None:
    # Out of reach, so that the only stock test is the last.
    flags = ["--steps", APP_STEPS, "--until", "1000"]
    rows = []
    for _repeat in range(REPEATS):
        row, headless = {}, without_app(flags)
        for size in ((80, 24), (200, 50)):
            rate, frames = in_app(flags, size)
            row |= {f"{size[0]} drawn": rate / headless, f"{size[0]} frames/s": frames}
            row[f"{size[0]} hidden"] = in_app(flags, size, "h")[0] / headless
        rows.append(row)
    report("Steps/s in the app over headless, by columns", rows)


def main() -> None:
    learning = (full, five_minutes, hardcore, half_hour, presets, laser, rainbow, games, sweep)
    parts = {
        part.__name__: part
        for part in (*learning, small_envs, zero, custom, modify, start, respond, app)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="+", choices=list(parts), metavar="PART", help=", ".join(parts)
    )
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        run_headless("--steps", "1")  # fills the kernel cache
        for name in arguments.parts:
            parts[name](range(arguments.first_seed, arguments.first_seed + arguments.seeds))


if __name__ == "__main__":
    main()
