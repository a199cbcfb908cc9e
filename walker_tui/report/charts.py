"""A run's charts: their curves, ranges, ticks and words. The app and the page only draw them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import filterfalse
from typing import Literal, NamedTuple

import numpy as np

from walker_tui.arrays import Array
from walker_tui.envs.agents import POLICY_PREFIX
from walker_tui.envs.transition import INFO_PREFIX
from walker_tui.plugins import all_plugins
from walker_tui.plugins.base import ChartSpec, SharesChartSpec
from walker_tui.report import explanations, facts
from walker_tui.report.formats import count, figure, readable, significant
from walker_tui.runs.snapshot import Snapshot

Spec = ChartSpec | SharesChartSpec
Ink = Literal["curve", "goal", "score"]
Ticks = list[tuple[float, str]]  # each one's share of the way along its axis, and its label

RETURN = ChartSpec("Return", "training_return", "training return", explanations.RETURN)
EPISODE_LENGTH = ChartSpec(
    "Length", "episode_length", "episode length", explanations.EPISODE_LENGTH
)
LEARNING_RATE = ChartSpec("LR", "lr", "learning rate", explanations.LEARNING_RATE)
SPEED = ChartSpec("Speed", "steps_per_second", "steps/s", explanations.SPEED)
MEMORY = ChartSpec("Memory", "process_mb", "MB", explanations.MEMORY)
WHOLE_TITLES = (EPISODE_LENGTH, LEARNING_RATE, SPEED)  # which need no tab to explain them
GOAL_REACH = 0.5  # of the curves' span; a goal further off would flatten them, and is not drawn
SHARE_INKS: tuple[Ink, ...] = ("goal", "score", "curve")
LARGEST = 1e300  # so that no range overflows
TICK_DIGITS = 12  # all of a round number's, and none of its rounding error


def metric_of(spec: Spec) -> str:
    """The chart is shown once a run reports this."""
    return spec.metric if isinstance(spec, ChartSpec) else next(iter(spec.labels))


def is_score(spec: Spec) -> bool:
    return isinstance(spec, ChartSpec) and spec.is_score


def plugin_charts() -> list[Spec]:
    """The tasks' and then the algorithms'. Of two for the same metric, the first is kept."""
    charts: dict[str, Spec] = {}
    for plugin in all_plugins():
        for chart in plugin.charts:
            charts.setdefault(metric_of(chart), chart)
    return list(charts.values())


def scored_chart(snapshot: Snapshot) -> ChartSpec:
    """That of the metric which the run's stock scores measure."""
    exact = (spec for spec in plugin_charts() if isinstance(spec, ChartSpec) and spec.is_score)
    return next((spec for spec in exact if spec.metric in snapshot.metrics), RETURN)


def info_charts(metrics: Iterable[str]) -> list[ChartSpec]:
    """One for each of the env's own numbers."""
    names = [readable(name) for name in metrics if name.startswith(INFO_PREFIX)]
    return [ChartSpec(name, name, name, explanations.INFO) for name in names]


def policy_charts(metrics: Iterable[str]) -> list[ChartSpec]:
    """A tab for each policy, in an env with many agents."""
    kinds = {
        "return": ("return in training", explanations.POLICY_RETURN),
        "lead": ("lead over its script", explanations.POLICY_LEAD),
    }
    own = (name.split("/") for name in metrics if name.startswith(POLICY_PREFIX))
    return [
        ChartSpec(f"Policy {readable(name)}", f"{POLICY_PREFIX}{name}/{kind}", *kinds[kind])
        for _, name, kind in (parts for parts in own if len(parts) == 3 and parts[2] in kinds)
    ]


def all_charts(metrics: Iterable[str] = ()) -> list[Spec]:
    of_plugins = plugin_charts()
    return [
        *filter(is_score, of_plugins),
        RETURN,
        *policy_charts(metrics),
        *info_charts(metrics),
        EPISODE_LENGTH,
        *filterfalse(is_score, of_plugins),
        LEARNING_RATE,
        SPEED,
        MEMORY,
    ]


def whole_title(spec: Spec) -> str:
    """For where there are no tabs: a title that leans on its tab's name gets that too."""
    is_whole = spec.tab.lower() in spec.title.lower() or spec in WHOLE_TITLES
    return spec.title if is_whole else f"{spec.tab}, {spec.title}"


def latest_value(spec: ChartSpec, snapshot: Snapshot) -> str:
    value = snapshot.metrics.get(spec.metric)
    if spec == RETURN:
        return facts.run_score(snapshot, value)
    return count(facts.speed(snapshot)) if spec == SPEED else significant(value)


def round_ticks(low: float, high: float, most: int) -> list[float]:
    """At most `most` + 1 multiples of 1, 2 or 5 times a power of ten."""
    least_step = (high - low) / max(most, 1)
    power = 10.0 ** math.floor(math.log10(least_step))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least_step * 0.999)
    return [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


class Line(NamedTuple):
    points: Array
    ink: Ink = "curve"


@dataclass(frozen=True)
class Plot:
    """Points are rows of a step and a value."""

    last_step: float
    lines: Sequence[Line]
    legend: Sequence[tuple[str, Ink]] = ()
    band: Array = field(default_factory=lambda: np.empty((0, 2)))  # the outline of the spread
    marks: Array = field(default_factory=lambda: np.empty((0, 2)))  # stock scores
    goals: Sequence[float] = ()
    in_view: Sequence[float] = ()  # values that the axis covers, whatever the lines do

    @property
    def _values(self) -> Array:
        drawn = [self.band, self.marks, *(line.points for line in self.lines)]
        return np.concatenate([self.in_view, *(points[:, 1] for points in drawn)])

    @property
    def near_goals(self) -> list[float]:
        if not (values := self._values).size:
            return list(self.goals)
        reach = GOAL_REACH * np.ptp(values)
        return [goal for goal in self.goals if values.min() - reach <= goal <= values.max() + reach]

    @cached_property
    def value_range(self) -> tuple[float, float]:
        values = np.concatenate([self.near_goals, self._values])
        low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
        margin = max(0.03 * (high - low), 1e-3 * abs(high))
        margin = margin if margin > 1 / LARGEST else 1.0
        return low - margin, high + margin

    def place(self, points: Array) -> Array:
        """As shares of the way across and of the way up."""
        low, high = self.value_range
        return np.asarray((points - [0, low]) / [max(self.last_step, 1), high - low])

    def value_ticks(self, most: int) -> Ticks:
        low, high = self.value_range
        values = round_ticks(low, high, most)
        return [((value - low) / (high - low), significant(value, TICK_DIGITS)) for value in values]

    def step_ticks(self, most: int) -> Ticks:
        last = max(self.last_step, 1)
        steps = round_ticks(1, max(last, 10), most)
        return [(step / last, count(step)) for step in steps if step <= last]


def _known(rows: Sequence[tuple[float, ...]], width: int) -> Array:
    table = np.array(rows, float).reshape(-1, width)
    return np.asarray(table[(np.abs(table) < LARGEST).all(axis=1)])


def series(snapshot: Snapshot, *metrics: str) -> Array:
    """Rows of a step and these metrics, where all of them are known."""
    columns = [snapshot.history.get(name, ()) for name in ("steps", *metrics)]
    return _known(list(zip(*columns, strict=False)), len(columns))


def _marks(spec: ChartSpec, snapshot: Snapshot) -> Array:
    """The stock scores, on the chart of what they measure."""
    own = (score for score in snapshot.scores if (score.measure or RETURN.metric) == spec.metric)
    return _known([(score.steps, score.mean) for score in own], 2)


def _exact_score_plot(spec: ChartSpec, snapshot: Snapshot) -> Plot:
    goals = [goal for goal in [snapshot.until] if goal is not None and abs(goal) < LARGEST]
    legend: list[tuple[str, Ink]] = [("lower is better", "curve"), ("◆ tested", "score")]
    legend += [(f"┄ until {significant(goal, TICK_DIGITS)}", "goal") for goal in goals]
    lines, marks = [Line(series(snapshot, spec.metric))], _marks(spec, snapshot)
    return Plot(snapshot.steps, lines, legend, marks=marks, goals=goals, in_view=(0,))


def _return_plot(snapshot: Snapshot) -> Plot:
    steps, means, spreads = series(snapshot, RETURN.metric, "training_return_std").T
    lows, highs = (np.array([steps, means + side * spreads]).T for side in (-1, 1))
    goal = snapshot.solved_score
    goals = [goal] if goal is not None and abs(goal) < LARGEST else []
    plot = Plot(
        snapshot.steps,
        [Line(series(snapshot, RETURN.metric))],
        band=np.concatenate([lows, highs[::-1]]),
        marks=_marks(RETURN, snapshot),
        goals=goals,
    )
    legend: list[tuple[str, Ink]] = [("─ mean ± sd", "curve")]
    legend += [("◆ stock score", "score") for _ in plot.marks[:1]]
    dashes = "┄ " if plot.near_goals else ""
    legend += [(f"{dashes}solved at {significant(goal, TICK_DIGITS)}", "goal") for goal in goals]
    return replace(plot, legend=legend)


def _shares_plot(spec: SharesChartSpec, snapshot: Snapshot) -> Plot:
    shares = list(zip(spec.labels, spec.labels.values(), SHARE_INKS, strict=False))
    return Plot(
        snapshot.steps,
        [Line(series(snapshot, metric), ink) for metric, _, ink in shares],
        [
            (f"{figure(snapshot.metrics.get(metric), '.0%')} {label}", ink)
            for metric, label, ink in reversed(shares)  # a narrow chart keeps the last
        ],
        in_view=(0, 1),
    )


def plot_of(spec: Spec, snapshot: Snapshot) -> Plot:
    if isinstance(spec, SharesChartSpec):
        return _shares_plot(spec, snapshot)
    if spec == RETURN:
        return _return_plot(snapshot)
    if spec.is_score:
        return _exact_score_plot(spec, snapshot)
    return Plot(snapshot.steps, [Line(series(snapshot, spec.metric))])
