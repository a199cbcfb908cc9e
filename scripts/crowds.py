"""Measures training with many agents, for docs/performance.md. It plays no stock test.

python scripts/crowds.py
"""

import json
import subprocess
import sys
import tempfile

import walker_tui

WARM_UP_SECONDS, SECONDS = 5, 20
GRID, CROWD = {"env": "walker_tui/Tag-v0"}, {"env": "walker_tui/TagContinuous-v0"}
CASES = {
    "Grid Tag": GRID,
    "its twin on the host": GRID | {"env_backend": "gymnasium", "hidden": [32, 32]},
    "110 agents": CROWD,
    "1,100 agents": CROWD | {"env_kwargs": {"taggers": 100, "runners": 1000}},
}
# One short match at the start, which the warm-up leaves out.
COMMON = {"steps": "100G", "agents.match_interval": "100M", "agents.match_episodes": 1}


def measure(settings: dict) -> dict[str, float]:
    marks = []

    def watch(snapshot) -> bool:
        if marks or snapshot.train_seconds > WARM_UP_SECONDS:
            marks.append(snapshot)
        return not marks or snapshot.train_seconds < marks[0].train_seconds + SECONDS

    with tempfile.TemporaryDirectory() as folder:
        walker_tui.train(COMMON | settings, run_dir=f"{folder}/run", callback=watch, progress=False)
    first, last = marks[0], marks[-1]
    updates, steps = last.metrics["update"] - first.metrics["update"], last.steps - first.steps
    return {
        "agent steps a second": steps / (last.train_seconds - first.train_seconds),
        "agent steps an update": steps / updates,
        "device bytes": sum(last.usage.bytes_by_purpose.values()),
        "process bytes": max(each.process_bytes for each in marks),
    }


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(CASES[sys.argv[1]])))
    else:  # each in a process of its own, so that its memory is its own
        for name in CASES:
            done = subprocess.run(
                [sys.executable, __file__, name], stdout=subprocess.PIPE, check=True
            )
            figures = json.loads(done.stdout).items()
            print(
                f"{name}:", ", ".join(f"{value:,.0f} {what}" for what, value in figures), flush=True
            )
