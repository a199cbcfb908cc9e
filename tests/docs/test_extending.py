"""Follows docs/extending.md in a copy of the package."""

import json
import re
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, read_json, read_rows, run_cli

pytestmark = pytest.mark.slow

TITLED_BLOCK = re.compile(r'^```\w+ title="(.+?)"\n(.*?)^```$', re.MULTILINE | re.DOTALL)


@pytest.fixture
def extended_cli(tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(ROOT / "walker_tui", clone / "walker_tui")
    registry = clone / "walker_tui/plugins/__init__.py"
    for title, text in TITLED_BLOCK.findall((ROOT / "docs/extending.md").read_text("utf-8")):
        if title.isupper():
            opening = f"{title} = [\n"
            registry.write_text(registry.read_text().replace(opening, opening + text))
        elif title.startswith("+"):
            (clone / title[1:]).write_text(f"{(clone / title[1:]).read_text()}\n{text}")
        else:
            (clone / title).parent.mkdir(parents=True, exist_ok=True)
            (clone / title).write_text(text)

    def run(*arguments):
        done = run_cli(*arguments, PYTHONPATH=str(clone))
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


REINFORCE = ["--set=algorithm=reinforce", "--set=lr=0.01"]


@pytest.mark.parametrize(
    ("settings", "column", "validation"),
    [
        ([], "approx_kl", "passed"),
        ([*REINFORCE, "--backend=torch"], "baseline", "unavailable"),
        ([*REINFORCE, "--backend=opencl"], "baseline", "passed"),
    ],
    ids=["task", "algorithm", "kernel"],
)
def test_the_examples_train_resume_and_are_scored(extended_cli, settings, column, validation):
    start = ["--env=Corridor-v0", "--set=corridor_length=6", "--run-dir=run", "--steps=20k"]
    extended_cli("train", *start, *settings, "--no-ui")
    extended_cli("train", "--resume=run", "--steps=30k", "--no-ui")

    played = json.loads(extended_cli("eval", "run/last.safetensors", "--json"))
    assert played["endings"] == {"arrived": 100}
    assert set(played["lengths"]) == {6}
    assert read_json("run/summary.json")["validation"] == validation
    rows = read_rows(Path("run/progress.csv"))
    assert column in rows[0]
    assert int(rows[-1]["steps"]) >= 30_000
    # Over ten seeds it ends between 6.0 and 9.3, and an untrained policy takes about 27.
    assert float(rows[-1]["episode_length"]) < 15
