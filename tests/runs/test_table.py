"""A CSV log after a crash, a spreadsheet or a bad disk."""

from contextlib import closing
from pathlib import Path

import pytest

from walker_tui.runs.table import Table
from walker_tui.runs.writer import RunDirectory

CLEAN = b"steps,loss\n1,0.5\n2,\n3,1e-05\n"


def resumed_at_step_2(content):
    Path("log.csv").write_bytes(content)
    warnings = []
    with closing(RunDirectory(Path())) as directory:
        table = Table(directory, "log.csv", warnings.append)
        table.rewind(2)
        table.add({"steps": 3, "loss": 7.0})
        directory.flush()
    return Path("log.csv").read_text("utf-8-sig").split(), warnings


@pytest.mark.parametrize(
    "content",
    [CLEAN, CLEAN + b"4,0.", b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n").replace(b"e-", b"E-")],
)
def test_a_whole_log_is_cut_back_without_a_word(content):
    assert resumed_at_step_2(content) == (["steps,loss", "1,0.5", "2,", "3,7"], [])


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        (CLEAN.replace(b"1,0.5", b"\0\0\0"), ["2,"]),
        (CLEAN.replace(b"0.5", b"0.5,9"), ["2,"]),
        (CLEAN.replace(b",", b";"), []),
        (CLEAN.decode().encode("utf-16"), []),
        (b"steps,other\n1,5\n", []),
    ],
)
def test_a_damaged_log_is_kept_aside_and_its_sound_rows_go_on(content, kept):
    rows, (warning,) = resumed_at_step_2(content)
    assert rows == ["steps,loss", *kept, "3,7"]
    assert "log.csv.old-1" in warning and Path("log.csv.old-1").read_bytes() == content
