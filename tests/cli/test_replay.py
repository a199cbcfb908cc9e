import json
from pathlib import Path

import pytest
from helpers import run_cli

from walker_tui.cli import main


@pytest.mark.slow
def test_printed_episodes_are_evals_and_need_neither_torch_nor_opencl(run_copy):
    done = run_cli("replay", "--episodes", 2, "--seed", 3, PYTHONPROFILEIMPORTTIME="1")
    scores = json.loads(run_cli("eval", run_copy, "--episodes=2", "--seed=3", "--json").stdout)[
        "scores"
    ]
    assert [line.split()[3] for line in done.stdout.splitlines()] == [f"{s:.1f}" for s in scores]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"torch", "pyopencl", "gymnasium"} == {"gymnasium"}


@pytest.mark.parametrize("command", ["replay {}", "eval {}", "export {} -o out.onnx"])
@pytest.mark.parametrize("content", [None, b"\x10" + bytes(20), b"PK\x03\x04 from another trainer"])
def test_a_bad_checkpoint_gets_one_line_with_the_newest_run(run_copy, command, content, capsys):
    if content:
        Path("model").write_bytes(content)
    assert main(command.format("model").split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("walker-tui: model: ") and line.endswith("the newest run is runs/copy")
