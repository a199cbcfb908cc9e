"""Settings that change as the budget is used."""

from collections.abc import Sequence


def between(first: float, last: float, share: float) -> float:
    return first + (last - first) * share


def factor_at(schedule: Sequence[float] | None, share: float) -> float:
    """A schedule's factors are evenly spaced over the budget, and joined by straight lines."""
    if schedule is None:
        return 1.0
    place = share * (len(schedule) - 1)
    before = min(int(place), len(schedule) - 2)
    return between(schedule[before], schedule[before + 1], place - before)
