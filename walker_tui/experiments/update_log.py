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

RETURN = "training_return"
AXES = ("steps", "update", "seconds")  # the columns that are no metrics
WHOLE_SHARE = 0.99  # of a run's steps: a spreadsheet may have rounded the last count


def read_curve(
    path: Path, column: str, metric: str, steps: int, warn: Callable[[str], None]
) -> Array:
    """[steps, `column` and `metric`; update], in order, and as far as `steps`."""
    rows, damaged = [], 0
    for cells in _cells(path, ("steps", column, metric)):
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


def logged_metrics(path: Path) -> list[str]:
    try:
        return [name for name in _reader(path).fieldnames or () if name not in AXES]
    except csv.Error as error:
        raise InputError(f"{path}: damaged, or not written by walker-tui") from error


def _reader(path: Path) -> "csv.DictReader[str]":
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", "replace").lstrip()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    return csv.DictReader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)


def _cells(path: Path, columns: tuple[str, ...]) -> list[list[str | None]]:
    try:
        return [[row[name] for name in columns] for row in _reader(path)]
    except (KeyError, csv.Error) as error:
        raise InputError(f"{path}: damaged, or not written by walker-tui") from error


def _number(cell: str | None) -> float:
    if cell is None:
        raise ValueError("the row is cut short")
    return float(cell.replace(",", ".")) if cell.strip() else math.nan
