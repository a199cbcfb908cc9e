"""One metric of a group of runs, ready to be drawn."""

from typing import NamedTuple

from walker_tui.arrays import Array


class Curve(NamedTuple):
    name: str
    when: Array  # steps or seconds
    middle: Array
    low: Array
    high: Array
    tests: Array  # [test, when and stock score]
    changed_at: tuple[float, ...] = ()  # when the config or the backend changed
