"""A run's state in words and figures, the same in the app, on the page and in plain output."""

from walker_tui.report.formats import (
    MISSING,
    command_text,
    count,
    counted,
    duration,
    figure,
    score_text,
    score_with_spread,
    size,
)
from walker_tui.report.lines import progress_line, result_rows
from walker_tui.report.listing import RUN_COLUMNS, run_row

__all__ = [
    "MISSING",
    "RUN_COLUMNS",
    "command_text",
    "count",
    "counted",
    "duration",
    "figure",
    "progress_line",
    "result_rows",
    "run_row",
    "score_text",
    "score_with_spread",
    "size",
]
