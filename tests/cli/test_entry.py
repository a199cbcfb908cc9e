"""What every command does: Ctrl-C as it loads, any name in its output, and the newest run."""

import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import ROOT, read_json, run_cli

from walker_tui.cli import main
from walker_tui.runs.checkpoint import read_checkpoint
from walker_tui.screens.run_list import Choice

INTERRUPT_AT_IMPORT = """
import signal, sys

class Interrupter:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("as a compiled module reports it") from None

sys.meta_path.insert(0, Interrupter())
"""
SCRIPT = shutil.which("walker-tui", path=Path(sys.executable).parent)


@pytest.fixture
def interrupt_at(monkeypatch):
    def plant(module):
        Path("sitecustomize.py").write_text(INTERRUPT_AT_IMPORT.format(module=module))
        monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=":")

    return plant


@pytest.mark.parametrize("program", [[SCRIPT], [sys.executable, "-m", "walker_tui"]])
@pytest.mark.parametrize(
    "module", ["wrapt", *(pytest.param(m, marks=pytest.mark.slow) for m in ("numpy", "onnx"))]
)
def test_ctrl_c_while_loading_is_quiet(program, module, interrupt_at):
    interrupt_at(module)
    policy = ROOT / "tests/fixtures/format-1.safetensors"
    done = subprocess.run([*program, "export", policy, "-o", "a.onnx"], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, b"", b"")


def test_a_program_that_imports_the_package_keeps_its_ctrl_c():
    script = "import signal, walker_tui; print(signal.getsignal(signal.SIGINT).__name__)"
    assert b"default_int_handler" in subprocess.check_output([sys.executable, "-c", script])


@pytest.mark.parametrize(("name", "shown"), [("rün", rb"r\xfcn"), ("caf\udce9", rb"caf\udce9")])
def test_a_name_that_the_output_cannot_hold_is_spelt_out(name, shown, monkeypatch):
    shutil.copytree(ROOT / "tests/fixtures/released/runs/rainbow", Path("runs", name))
    output = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", output)
    assert main([]) == 0
    assert shown in output.buffer.getvalue()


@pytest.mark.slow
def test_export_takes_the_newest_run():
    run = shutil.copytree(ROOT / "tests/fixtures/released/runs/rainbow", Path("runs/caf\udce9"))
    assert main(["export"]) == 0 and (run / "best.onnx").is_file()


@pytest.mark.slow
def test_a_run_with_such_names_ends_well():
    flags = ["--env=CartPole-v1", "--steps=1", "--run-dir=runs/caf\udce9 ü"]
    done = run_cli(
        "train", *flags, "--set=dashboard.stats_path=\udce9.json", PYTHONIOENCODING="ascii"
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert Path("\udce9.json").is_file()
    assert run_cli("eval", "--episodes=1", PYTHONIOENCODING="ascii").returncode == 0


def test_a_closed_pipe_needs_no_sigpipe(monkeypatch):
    def write(_):
        raise BrokenPipeError(32, "Broken pipe")

    for name in ("SIGPIPE", "SIGHUP"):
        monkeypatch.delattr(f"signal.{name}")
    monkeypatch.setattr("walker_tui.cli.discard_output", lambda: None)
    monkeypatch.setattr("builtins.print", write)
    assert main([]) == 141


def test_the_run_list_turns_advice_to_add_a_flag_into_a_command(monkeypatch):
    run = shutil.copytree(ROOT / "tests/fixtures/released/runs/rainbow", Path("runs/my run"))
    env, best, stats = "mine:Maze-v0", run / "best.safetensors", run / "live_stats.json"
    checkpoint = read_checkpoint(best)
    best.write_bytes(replace(checkpoint, config=checkpoint.config | {"env": env}).to_bytes())
    stats.write_text(json.dumps(read_json(stats) | {"env": env}))
    messages, choices = [], iter([Choice("replay", str(run)), None])
    monkeypatch.setattr("walker_tui.cli.run_list.has_terminal", lambda: True)
    monkeypatch.setattr("walker_tui.screens.run_list.RunListScreen", messages.append)
    monkeypatch.setattr("walker_tui.cli.run_list.show_screen", lambda _: (0, next(choices)))
    assert main([]) == 0
    assert messages[-1].endswith(f"walker-tui replay 'runs/my run' --env {env}")


def test_watch_says_when_the_summary_stands_in_for_the_stats(capsys):
    run = shutil.copytree(ROOT / "tests/fixtures/released/runs/rainbow", Path("runs/a"))
    (run / "live_stats.json").write_text("{")
    assert main(["watch"]) == 0
    printed = capsys.readouterr()
    assert "live_stats.json" in printed.err and "Stock score" in printed.out
