"""Oclgrind, a simulated device, looks for data races and overruns in a GPU's shape."""

import subprocess
import sys

import pytest
from helpers import ROOT

pytestmark = pytest.mark.slow
LONG = [
    pytest.param(part, marks=pytest.mark.exhaustive)
    for part in ("walker", "muzero", "alphazero", "nfsp", "crowd", "encoder", "sac", "hopper")
]


def under_oclgrind(*arguments):
    script = ROOT / "tests/under_oclgrind.py"
    # With its default of -Oz, a loop over three layers keeps an intrinsic that it cannot run.
    options = ["--data-races", "--max-errors", "3", "--build-options", "-O2 -w"]
    command = ["oclgrind", *options, sys.executable, script, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("part", ["cartpole", "play", "layers", "rainbow", "dqn", *LONG])
def test_oclgrind_finds_no_race_and_no_overrun(part):
    assert under_oclgrind(part).communicate() == ("True\n", "")


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("[1]);\n        group_barrier();", "[1]);", "data race"),
        ("GROUP_SIZE == 1 || block < blocks", "true", "Invalid"),
    ],
)
def test_oclgrind_would_find_them(right, wrong, complaint):
    with under_oclgrind("cartpole", right, wrong) as process:
        has_complained = any(complaint in line for line in process.stderr)
        process.kill()
    assert has_complained
