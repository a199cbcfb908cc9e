"""Trains ten of the RL Zoo's PPO blocks as they are, and prints our scores beside the Zoo's.

python scripts/zoo.py PATH_OF_A_CLONE_OF_RL_BASELINES3_ZOO [ENV]...
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

ENVS = (
    *("CartPole-v1", "Pendulum-v1", "Acrobot-v1", "MountainCar-v0", "MountainCarContinuous-v0"),
    *("LunarLander-v3", "LunarLanderContinuous-v3", "BipedalWalker-v3"),
    *("MiniGrid-Empty-Random-5x5-v0", "MiniGrid-DoorKey-5x5-v0"),
)
ENV_BACKENDS = {"BipedalWalker-v3": "opencl"}  # the others train as the Zoo's did
TRUST = "--trust=minigrid.wrappers.FlatObsWrapper"


def published(zoo: Path, env: str) -> tuple[float, float]:
    """The mean and the standard deviation. They may be for an earlier version of the env."""
    for line in (zoo / "benchmark.md").read_text("utf-8").splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:]]
        if cells[:1] == ["ppo"] and cells[1].rpartition("-v")[0] == env.rpartition("-v")[0]:
            return float(cells[2]), float(cells[3])
    raise SystemExit(f"the Zoo has no score for {env}")


def command(*words: object) -> str:
    arguments = [sys.executable, "-m", "walker_tui", *map(str, words), TRUST]
    return subprocess.run(arguments, stdout=subprocess.PIPE, text=True, check=True).stdout


def main(zoo: Path, envs: list[str]) -> None:
    for env in envs or ENVS:
        mean, std = published(zoo, env)
        with tempfile.TemporaryDirectory() as scratch:
            run = Path(scratch)
            flags = ("--config", zoo / "hyperparams/ppo.yml", "--env", env, "--run-dir", run)
            command("train", *flags, f"--set=env_backend={ENV_BACKENDS.get(env, 'gymnasium')}")
            summary = json.loads((run / "summary.json").read_text("utf-8"))
            # The last policy, as the Zoo's is, on episodes that the run never saw.
            ours = json.loads(command("eval", run / "last.safetensors", "--json"))
        verdict = "within or above" if ours["mean"] >= mean - std else "BELOW"
        print(
            f"{env}: {ours['mean']:.3f} ± {ours['std']:.3f} against {mean} ± {std}, {verdict};",
            f"{summary['steps']:,} steps in {summary['train_seconds']:.0f} s,",
            f"validation {summary['validation']}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
