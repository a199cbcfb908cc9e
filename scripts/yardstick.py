"""Shows whether a change alters what is learned, bit for bit.

    python scripts/yardstick.py record FOLDER     # before the change
    python scripts/yardstick.py compare FOLDER    # after it, on the same machine

Each case trains for a few updates, and every tensor of its last checkpoint is compared.
"""

import argparse
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

import walker_tui

RAINBOW = {"env": "CartPole-v1", "algorithm": "rainbow", "steps": 2560}
CASES = {
    "walker": {"steps": 5 * 8192},
    "walker-gpu-shape": {"steps": 2 * 8192, "opencl": {"lanes": 1}},
    "walker-host": {"steps": 2 * 2048, "env_backend": "gymnasium", "max_steps": 100},
    "walker-torch": {"steps": 3 * 8192, "backend": "torch"},
    "hardcore": {"env": "BipedalWalkerHardcore-v3", "steps": 3 * 32768},
    "laser": {"config": "laser", "steps": 6 * 8192, "reward": {"laser_survive_per_cs": 0.01}},
    "cartpole": {"env": "CartPole-v1", "steps": 4 * 8192, "reward": {"step_coef": 0.1}},
    "pendulum-host": {"env": "Pendulum-v1", "steps": 3 * 4096},
    "connect-four": {"env": "connect_four_v3", "steps": 3 * 8192},
    "tictactoe-rainbow": RAINBOW | {"env": "tictactoe_v3", "backend": "torch"},
    "rainbow-torch": RAINBOW | {"backend": "torch"},
    "rainbow-layers": RAINBOW | {"backend": "layers"},
    "rainbow-opencl": RAINBOW | {"backend": "opencl"},
}


def train(name: str) -> Path:
    settings = dict(CASES[name])
    summary = walker_tui.train(settings.pop("config", {}), run_dir=name, **settings)
    return Path(summary["run_dir"], "last.safetensors")


def difference(before: dict, after: dict) -> str:
    if before.keys() != after.keys():
        return f"other tensors: {sorted(before.keys() ^ after.keys())}"
    changed = [name for name in before if not np.array_equal(before[name], after[name])]
    weights = (name for name in before if name.startswith("weights."))
    gap = max(np.abs(before[name] - after[name]).max() for name in weights)
    return f"{len(changed)} tensors differ, the weights by up to {gap:.1e}" if changed else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["record", "compare"])
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    differs = False
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in arguments.cases:
            trained, kept = train(name), arguments.folder / f"{name}.safetensors"
            if arguments.job == "record":
                shutil.copy(trained, kept)
                continue
            found = difference(load_file(kept), load_file(trained))
            print(f"{name:20} {found or 'the same bits'}", flush=True)
            differs |= bool(found)
    return int(differs)


if __name__ == "__main__":
    sys.exit(main())
