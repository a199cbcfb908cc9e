"""Built-in functions, and those of `math`, `statistics` and `bisect`."""

import bisect
import math
import statistics
from typing import Any

import numpy as np


def negated(value: Any) -> Any:
    return not value


def _best(sign: int, candidates: Any, key: Any, default: Any) -> Any:
    best, best_key, has_none = None, None, True
    for item in candidates[0] if len(candidates) == 1 else candidates:
        own = item if key is None else key(item)
        if has_none:
            best, best_key, has_none = item, own, False
        elif own > best_key if sign > 0 else own < best_key:
            best, best_key = item, own
    if has_none:
        if default is ...:
            raise ValueError("the sequence is empty")
        return default
    return best


def _max(*candidates: Any, key: Any = None, default: Any = ...) -> Any:
    if len(candidates) == 2 and key is None:
        return candidates[1] if candidates[1] > candidates[0] else candidates[0]
    return _best(1, candidates, key, default)


def _min(*candidates: Any, key: Any = None, default: Any = ...) -> Any:
    if len(candidates) == 2 and key is None:
        return candidates[1] if candidates[1] < candidates[0] else candidates[0]
    return _best(-1, candidates, key, default)


def _sum(iterable: Any, start: Any = 0) -> Any:
    for item in iterable:
        start = start + item
    return start


def _prod(iterable: Any, start: Any = 1) -> Any:
    for item in iterable:
        start = start * item
    return start


def _any(iterable: Any) -> bool:
    for item in iterable:
        if item:
            return True
    return False


def _all(iterable: Any) -> bool:
    for item in iterable:
        if not item:
            return False
    return True


def _sorted(iterable: Any, *, key: Any = None, reverse: Any = False) -> Any:
    """Each item's place is the number of those that go before it."""
    items = list(iterable)
    keys, result = items if key is None else [key(each) for each in items], list(items)
    for own, item in enumerate(items):
        place = 0
        for other in range(len(keys)):
            if other != own:
                first, second = keys[min(own, other)], keys[max(own, other)]
                is_swapped = first < second if reverse else second < first
                place += bool(is_swapped) == (other > own)
        result[place] = item
    return result


def _dict(other: Any = (), /, **more: Any) -> Any:
    made: dict[Any, Any] = {}
    made.update(other, **more)
    return made


def _round(number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return round(float(number))
    return type(number)(np.round(number, ndigits))


def _divmod(a: Any, b: Any) -> Any:
    return a // b, a % b


def _log(x: Any, base: Any = None) -> Any:
    return math.log(float(x)) if base is None else math.log(float(x)) / math.log(float(base))


def _hypot(*coordinates: Any) -> Any:
    return math.sqrt(sum([float(each) * float(each) for each in coordinates]))


def _dist(p: Any, q: Any) -> Any:
    return _hypot(*[a - b for a, b in zip(p, q, strict=True)])


def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    return bool(a == b or abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


def _remainder(x: Any, y: Any) -> Any:
    return float(x - y * np.rint(x / y))


def _mean(data: Any) -> Any:
    items = list(data)
    return sum(items) / len(items)


def _bisect_left(items: Any, x: Any) -> Any:
    return sum([bool(each < x) for each in items])


def _bisect_right(items: Any, x: Any) -> Any:
    return sum([bool(each <= x) for each in items])


FUNCTIONS: dict[Any, Any] = {
    max: _max,
    min: _min,
    sum: _sum,
    any: _any,
    all: _all,
    sorted: _sorted,
    dict: _dict,
    round: _round,
    divmod: _divmod,
    np.divmod: _divmod,
    math.fsum: _sum,
    math.prod: _prod,
    math.log: _log,
    math.hypot: _hypot,
    math.dist: _dist,
    math.isclose: _isclose,
    math.remainder: _remainder,
    statistics.mean: _mean,
    statistics.fmean: _mean,
    bisect.bisect_left: _bisect_left,
    bisect.bisect_right: _bisect_right,
}
