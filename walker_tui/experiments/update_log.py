"""Reads progress.csv, also as a spreadsheet or an editor saves it."""

import codecs
import csv
import io
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from walker_tui.arrays import Array
from walker_tui.errors import InputError

WHOLE_SHARE = 0.99  # of a run's steps: a spreadsheet may have rounded the last count


def read_returns(path: Path, column: str, steps: int, warn: Callable[[str], None]) -> Array:
    """[steps, `column` and training return; update], in order, and as far as `steps`."""
    rows, damaged = [], 0
    for cells in _cells(path, ("steps", column, "training_return")):
        try:
            rows.append([_number(cell) for cell in cells])
        except ValueError:
            damaged += 1
    table = np.array(rows).reshape(-1, 3)
    table = table[np.argsort(table[:, 0], kind="stable")]
    if damaged:
        warn(f"{path}: the curve leaves out {damaged} of its rows, which are damaged")
    elif (reached := np.nanmax(table[:, 0], initial=0)) < WHOLE_SHARE * steps:
        warn(f"{path} ends at step {reached:,.0f} of {steps:,}, and so does the curve")
    return np.transpose(table[(table[:, 0] <= steps) & np.isfinite(table).all(axis=1)])


def _cells(path: Path, columns: tuple[str, ...]) -> list[list[str | None]]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", "replace").lstrip()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.DictReader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
    try:
        return [[row[name] for name in columns] for row in reader]
    except (KeyError, csv.Error) as error:
        raise InputError(f"{path}: damaged, or not written by walker-tui") from error


def _number(cell: str | None) -> float:
    if cell is None:
        raise ValueError("the row is cut short")
    return float(cell.replace(",", ".")) if cell.strip() else math.nan
