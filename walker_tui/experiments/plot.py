"""A comparison as a picture for a paper."""

import textwrap
from itertools import cycle, product
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from walker_tui.experiments.comparison import (
    Group,
    Over,
    metric_title,
    scored_metric,
    solved_scores,
)
from walker_tui.experiments.curve import Curve
from walker_tui.report import counted, score_text
from walker_tui.runs.files import replacing

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.", ":")
STYLE = {"font.size": 9, "text.parse_math": False, "svg.fonttype": "none"}
LABEL_LETTERS = 90
INCHES_PER_LINE = 0.17


def write_plot(
    groups: list[Group], curves: list[Curve | None], over: Over, metric: str, path: Path
) -> None:
    with rc_context(STYLE), replacing(path) as draft:  # type: ignore[arg-type]
        _figure(groups, curves, over, metric).savefig(
            draft, format=path.suffix[1:].lower(), dpi=300
        )


def _figure(groups: list[Group], curves: list[Curve | None], over: Over, metric: str) -> Figure:
    figure = Figure(layout="constrained")
    axes, lines = figure.subplots(), 0
    for group, curve, (dashes, colour) in zip(groups, curves, cycle(product(DASHES, COLOURS))):
        if curve:
            runs = counted(len(group.runs), "run")
            label = textwrap.wrap(f"{group.label} ({runs})", LABEL_LETTERS)
            lines += len(label)
            axes.plot(curve.when, curve.middle, dashes, color=colour, label="\n".join(label))
            axes.fill_between(curve.when, curve.low, curve.high, color=colour, alpha=0.2, lw=0)
            axes.plot(*curve.tests.T, "D", color=colour, markersize=4.5, mec="white", mew=0.5)
            for when in curve.changed_at:
                axes.axvline(when, color=colour, ls=":", lw=1)
    if any(curve and curve.changed_at for curve in curves):
        lines += 1
        axes.plot([], [], ":", color="0.4", lw=1, label="a change (upright line)")
    if metric == scored_metric(groups):
        axes.plot([], [], "D", color="0.4", markersize=4, label="stock score")
    for score in solved_scores(groups, metric):
        solved = f"solved ({score_text(score, '', score)})"
        axes.axhline(score, color="0.4", ls=(0, (4, 3)), lw=0.8, label=solved)

    axes.set_title(", ".join(dict.fromkeys(group.runs[0].env for group in groups)))
    axes.set_ylabel(f"{metric_title(metric)}\n(interquartile mean, 95% interval)")
    axes.set_xlabel("Environment steps" if over == "steps" else "Wall time (s)")
    if over == "steps":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlim(left=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25, lw=0.5)
    figure.legend(loc="outside lower left", frameon=False)
    figure.set_size_inches(6.4, 3.8 + INCHES_PER_LINE * (lines + 2))
    return figure
