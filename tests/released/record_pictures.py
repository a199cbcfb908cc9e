"""How tests/fixtures/released/pictures was made. Like record.py, it runs on a1c5d78 only:

cd EMPTY_FOLDER; PYTHONPATH=RELEASED_CHECKOUT:TESTS_FOLDER python record_pictures.py
"""

import json
import shutil
from pathlib import Path

import numpy as np

import walker_tui

SMALL = {"env": "toy_envs:Spot-v0", "hidden": [4], "num_envs": 2, "update_interval": 16}
SMALL |= {"mini_batch_size": 16, "steps": 48, "compute_chain": "torch"}
RAINBOW = {"algorithm": "rainbow", "rainbow": {"buffer_size": 24, "learning_starts": 8, "atoms": 3}}
PICTURES = np.random.default_rng(0).integers(256, size=(3, 10 * 12 * 3))

if __name__ == "__main__":
    outputs = {}
    for name, settings in {"ppo": SMALL, "rainbow": SMALL | RAINBOW}.items():
        walker_tui.train(settings, run_dir=name)
        shutil.copy(f"{name}/last.safetensors", f"{name}.safetensors")
        policy = walker_tui.load_policy(f"{name}.safetensors")
        logits = policy.architecture.actor_outputs(policy.weights, policy.inputs(PICTURES))
        outputs[name] = logits.tolist()
    Path("logits.json").write_text(json.dumps(outputs) + "\n")
