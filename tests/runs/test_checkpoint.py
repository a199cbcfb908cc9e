import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    last,
)

import walker_tui
from walker_tui.cli import main
from walker_tui.errors import InputError


@pytest.mark.parametrize("command", ["eval {}", "replay {}", "train --resume {}"])
def test_a_checkpoint_cannot_import_a_module(tiny_run, command, capsys, monkeypatch):
    Path("planted.py").write_text("open('ran', 'w').close()")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    good = last(tiny_run)
    Path("bad").write_bytes(replace(good, config=good.config | {"env": "planted:A-v0"}).to_bytes())
    assert main(command.format("bad").split()) == 2
    assert "import code" in capsys.readouterr().err and not Path("ran").exists()


def test_a_checkpoint_past_the_limits_or_without_a_policy_is_refused(tiny_run):
    for header, length, cause in [(2 * 10**7, 3 * 10**7, "header"), (8, 9 * 10**9, "at most 8,")]:
        Path("big").write_bytes(header.to_bytes(8, "little"))
        os.truncate("big", length)
        with pytest.raises(InputError, match=cause):
            walker_tui.load_policy("big")
    Path("big").write_bytes(replace(last(tiny_run), tensors={"x": np.zeros(1)}).to_bytes())
    with pytest.raises(InputError, match="no whole policy"):
        walker_tui.load_policy("big")
