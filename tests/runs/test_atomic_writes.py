"""A file is replaced whole, or not at all."""

import os
from pathlib import Path

import pytest

from walker_tui.runs.files import write_atomically


def test_a_failed_save_leaves_the_previous_file(monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    write_atomically(Path("file"), b"old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(Path("file"), b"new")
    assert [(path.name, path.read_bytes()) for path in Path().iterdir()] == [("file", b"old")]


def test_a_save_waits_for_a_reader_on_windows(monkeypatch):
    replace, refusals = os.replace, [PermissionError(13, "Access is denied")] * 2

    def replace_once_closed(*arguments, **options):
        if refusals:
            raise refusals.pop()
        replace(*arguments, **options)

    monkeypatch.setattr(os, "replace", replace_once_closed)
    write_atomically(Path("file"), b"new")
    assert Path("file").read_bytes() == b"new"
