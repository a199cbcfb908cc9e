"""FUZZ_SEEDS=500 tries more programs than usual."""

import os

import pytest
from compiling import compiled, differences, saved
from helpers import opened
from random_programs import source_of

SEEDS = range(int(os.environ.get("FUZZ_SEEDS", "20")))


@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=[pytest.mark.slow] * (n > 2)) for n in SEEDS]
)
@pytest.mark.slow
def test_a_random_program_does_what_python_does(seed, monkeypatch):
    monkeypatch.setattr("walker_tui.compiler.recording.MOST_STEPS", 500)
    kind = compiled(saved(source_of(seed), "Fuzzed"), env_kwargs={"max_episode_steps": 30})
    assert not differences(opened(), kind)
