"""Runs program/, which knows only the first release's public names."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "part",
    [
        "own_vector_env",
        pytest.param("own_env_checked", marks=pytest.mark.slow),
        pytest.param("own_env_trained", marks=pytest.mark.slow),
        pytest.param("train_and_predict", marks=pytest.mark.slow),
        pytest.param("layers", marks=pytest.mark.slow),
        pytest.param("gymnasium_ids", marks=pytest.mark.slow),
    ],
)
def test_a_users_program_still_runs(part):
    shutil.copytree(Path(__file__).with_name("program"), Path(), dirs_exist_ok=True)
    done = subprocess.run([sys.executable, "main.py", part], capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["passed"]), done.stderr
