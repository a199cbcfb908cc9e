"""The methods of lists, sets and dicts, and the built-in iterators."""

import copy
import dataclasses
import functools
import itertools
import operator
import typing
from collections.abc import Iterator
from typing import Any

# The interpreter has its own versions of these four.


def refill(items: Any, source: Any) -> None:
    items[:] = source


def append(items: Any, item: Any) -> None:
    items.append(item)


def reverse_of(items: Any) -> Any:
    return list(items)[::-1]


def field_names(instance: Any) -> Any:
    return [each.name for each in dataclasses.fields(instance)]


class ListMethods:
    """And those of deques and tuples."""

    def extend(self: Any, items: Any) -> None:
        for item in list(items):
            self.append(item)

    def appendleft(self: Any, item: Any) -> None:
        self.insert(0, item)

    def pop(self: Any, index: Any = -1) -> Any:
        item = self[index]
        del self[index]
        return item

    def popleft(self: Any) -> Any:
        return self.pop(0)

    def remove(self: Any, item: Any) -> None:
        del self[self.index(item)]

    def count(self: Any, item: Any) -> Any:
        return sum([each == item for each in self])

    def reverse(self: Any) -> None:
        refill(self, reverse_of(self))

    def sort(self: Any, *, key: Any = None, reverse: Any = False) -> None:
        refill(self, sorted(self, key=key, reverse=reverse))


class SetMethods:
    def add(self: Any, item: Any) -> None:
        if item not in self:
            append(self, item)

    def discard(self: Any, item: Any) -> None:
        if item in self:
            del self[list(self).index(item)]

    def remove(self: Any, item: Any) -> None:
        if item not in self:
            raise KeyError
        self.discard(item)

    def update(self: Any, *others: Any) -> None:
        for other in others:
            for item in list(other):
                self.add(item)

    def union(self: Any, *others: Any) -> Any:
        result = set(self)
        result.update(*others)
        return result

    def intersection(self: Any, other: Any) -> Any:
        result: set[Any] = set()
        refill(result, [item for item in self if item in other])
        return result

    def difference(self: Any, other: Any) -> Any:
        result: set[Any] = set()
        refill(result, [item for item in self if item not in other])
        return result

    def issubset(self: Any, other: Any) -> Any:
        return all([item in other for item in self])

    def issuperset(self: Any, other: Any) -> Any:
        return all([item in self for item in other])

    def isdisjoint(self: Any, other: Any) -> Any:
        return not any([item in self for item in other])


class DictMethods:
    def keys(self: Any) -> Any:
        return list(self)

    def values(self: Any) -> Any:
        return [value for _, value in self.items()]

    def setdefault(self: Any, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self: Any, key: Any, *default: Any) -> Any:
        if default and key not in self:
            return default[0]
        value = self[key]
        del self[key]
        return value

    def update(self: Any, other: Any = (), /, **more: Any) -> None:
        for key, value in other.items() if isinstance(other, dict) else other:
            self[key] = value
        for key in more:
            self[key] = more[key]


def sets_are_equal(a: Any, b: Any) -> Any:
    return len(a) == len(b) and all([item in b for item in a])


def dicts_are_equal(a: Any, b: Any) -> Any:
    return len(a) == len(b) and all([key in b and a[key] == b[key] for key in a])


def compare_sequences(compare: Any, a: Any, b: Any) -> Any:
    for first, second in zip(a, b, strict=False):
        if first != second:
            return compare(first, second)
    return compare(len(a), len(b))


def _enumerate(iterable: Any, start: Any = 0) -> Iterator[Any]:
    for item in iterable:
        yield start, item
        start = start + 1


def _zip(first: Any, *others: Any, strict: Any = False) -> Iterator[Any]:
    lists, place = [list(each) for each in others], 0
    for item in first:
        if any([place >= len(each) for each in lists]):
            return
        yield (item, *[each[place] for each in lists])
        place = place + 1


def _map(function: Any, *iterables: Any) -> Iterator[Any]:
    for items in _zip(*iterables):
        yield function(*items)


def _filter(function: Any, iterable: Any) -> Iterator[Any]:
    for item in iterable:
        if item if function is None else function(item):
            yield item


def _iter(iterable: Any) -> Iterator[Any]:
    yield from iterable


def _next(iterator: Any, *default: Any) -> Any:
    for item in iterator:
        return item
    if not default:
        raise StopIteration
    return default[0]


def _chain(*iterables: Any) -> Iterator[Any]:
    for each in iterables:
        yield from each


def _product(*iterables: Any, repeat: int = 1) -> Any:
    rows: list[Any] = [()]
    for pool in [list(each) for each in iterables] * repeat:
        rows = [(*row, item) for row in rows for item in pool]
    return rows


def _itemgetter(key: Any) -> Any:
    return lambda container: container[key]


def _partial(function: Any, *first: Any, **options: Any) -> Any:
    return lambda *rest, **more: function(*first, *rest, **options, **more)


def _reduce(function: Any, iterable: Any, *initial: Any) -> Any:
    items = list(initial) + list(iterable)
    result = items[0]
    for item in items[1:]:
        result = function(result, item)
    return result


def _fromkeys(keys: Any, value: Any = None) -> Any:
    made = {}
    for key in keys:
        made[key] = value
    return made


def _astuple(instance: Any) -> Any:
    return tuple(_asdict(instance).values())


def _asdict(instance: Any) -> Any:
    return {name: copy.deepcopy(getattr(instance, name)) for name in field_names(instance)}


def _replace(instance: Any, /, **changes: Any) -> Any:
    kept = {name: getattr(instance, name) for name in field_names(instance)}
    return type(instance)(**{**kept, **changes})


def _typed_as(kind: Any, value: Any) -> Any:
    return value


# These are used even if their arguments are known, because they are lazy or call the env's code.
ALWAYS: dict[Any, Any] = {
    enumerate: _enumerate,
    zip: _zip,
    map: _map,
    filter: _filter,
    reversed: reverse_of,
    iter: _iter,
    next: _next,
    itertools.chain: _chain,
    itertools.product: _product,
    operator.itemgetter: _itemgetter,
    functools.partial: _partial,
    functools.reduce: _reduce,
    dict.fromkeys: _fromkeys,
    dataclasses.astuple: _astuple,
    dataclasses.asdict: _asdict,
    dataclasses.replace: _replace,
    typing.cast: _typed_as,
}
