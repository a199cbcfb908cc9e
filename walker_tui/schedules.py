"""Settings that change as the budget is used."""


def between(first: float, last: float, share: float) -> float:
    return first + (last - first) * share
