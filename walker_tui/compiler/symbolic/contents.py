"""What a `Ref` holds on one path, and how that is merged where paths meet.

A list or a set holds `Items`, a dict or an object holds a dict, and a buffer holds a flat array.
That array has the dtype `object` if any element is symbolic. None of these is changed in place.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.compiler.graph.arithmetic import add, converted
from walker_tui.compiler.graph.logic import (
    is_case,
    less,
    maximum,
    offset,
    select,
    select_among,
)
from walker_tui.compiler.graph.nodes import FALSE, TRUE, ZERO, Node, constant
from walker_tui.compiler.refusal import TooLarge, Unsupported
from walker_tui.compiler.symbolic.values import MISSING, Unknown, Value, choose, where

LARGEST_ARRAY = 4096  # whose elements change

Contents = Any


@dataclass(frozen=True, eq=False)
class Items:
    """The first `length` of the values. With `guards`, those whose guard holds.

    Guards make a filtered list cheap to build, to count and to index once.
    """

    values: tuple[Value, ...]
    length: Node
    guards: tuple[Node, ...] | None = None

    @classmethod
    def of(cls, values: Iterable[Value], length: Node | None = None) -> "Items":
        values = tuple(values)
        if length is None:
            return cls(values, constant(len(values)))
        return cls(values[: max(0, min(len(values), length.high))], length)

    @classmethod
    def filtered(cls, entries: Iterable[tuple[Node, Value]]) -> "Items":
        kept = [(guard, value) for guard, value in entries if guard is not FALSE]
        guards, values = tuple(guard for guard, _ in kept), tuple(value for _, value in kept)
        if all(guard is TRUE for guard in guards):
            return cls.of(values)
        return cls(values, _counts(guards)[-1], guards)

    @property
    def is_fixed(self) -> bool:
        return self.length.is_constant and self.guards is None

    @property
    def entries(self) -> list[tuple[Node, Value]]:
        """Each value, with the condition under which it is there."""
        guards = self.guards or (less(constant(i), self.length) for i in range(len(self.values)))
        return list(zip(guards, self.values, strict=True))

    @cached_property
    def packed(self) -> "Items":
        """Without guards."""
        if self.guards is None:
            return self
        return Items.of((self.at(constant(i)) for i in range(len(self.values))), self.length)

    def at(self, index: Node) -> Value:
        if self.guards is not None:
            place = constant(len(self.values) - 1)
            for number, count in reversed([*enumerate(_counts(self.guards)[:-1])]):
                place = select(less(index, count), constant(number), place)
            index = place
        first, last = max(0, index.low), min(len(self.values) - 1, index.high)
        if first >= last:
            return self.values[max(0, last)]
        return choose(index, dict(enumerate(self.values[first : last + 1], first)))

    def replaced(self, index: Node, value: Value) -> "Items":
        values = self.packed.values
        if index.is_constant:
            return Items.of(
                (*values[: index.value], value, *values[index.value + 1 :]), self.length
            )
        changed = (where(is_case(index, i), value, old) for i, old in enumerate(values))
        return Items.of(changed, self.length)

    def appended(self, value: Value) -> "Items":
        if len(self.values) == LARGEST_ARRAY:
            raise TooLarge(f"this much code: it builds a list of more than {LARGEST_ARRAY:,} items")
        if self.is_fixed:
            return Items.of((*self.values, value))
        if self.guards:
            return Items((*self.values, value), offset(self.length, 1), (*self.guards, TRUE))
        longer = Items((*self.values, value), offset(self.length, 1))
        return longer.replaced(self.length, value)

    def inserted(self, index: Node, value: Value) -> "Items":
        values = self.packed.values
        moved = (
            where(less(constant(i), index), stays, where(is_case(index, i), value, earlier))
            for i, (stays, earlier) in enumerate(
                zip((*values, value), (value, *values), strict=True)
            )
        )
        return Items.of(moved, offset(self.length, 1))

    def removed(self, index: Node) -> "Items":
        values = self.packed.values
        moved = (
            where(less(constant(i), index), values[i], later) for i, later in enumerate(values[1:])
        )
        return Items.of(moved, maximum(offset(self.length, -1), ZERO))

    def joined(self, other: "Items") -> "Items":
        if self.is_fixed and other.guards is None:
            return Items.of(self.values + other.values, add(self.length, other.length))
        return Items.filtered(self.entries + other.entries)


def _counts(guards: Iterable[Node]) -> list[Node]:
    return list(accumulate((converted(guard, "int") for guard in guards), add))


def objects(data: Array) -> Array:
    """A copy with the dtype `object`, in which a NumPy scalar keeps its type."""
    return np.fromiter(data.flat, object, data.size).reshape(data.shape)


def too_large(size: int) -> Unsupported:
    return Unsupported(f"an array of {size:,} numbers that change: the limit is {LARGEST_ARRAY:,}")


def merged(index: Node, cases: Mapping[int, Contents]) -> Contents:
    first = next(iter(cases.values()))
    if all(each is first for each in cases.values()):
        return first
    for each in cases.values():
        if isinstance(each, Unknown):
            return each
    if isinstance(first, dict):
        keys = dict.fromkeys(key for each in cases.values() for key in each)
        return {
            key: choose(index, {case: each.get(key, MISSING) for case, each in cases.items()})
            for key in keys
        }
    return (
        _merged_items(index, cases) if isinstance(first, Items) else _merged_buffers(index, cases)
    )


def _merged_items(index: Node, cases: Mapping[int, Items]) -> Items:
    is_filter = index.kind == "bool" and all(x.is_fixed or x.guards for x in cases.values())
    cases = cases if is_filter else {case: each.packed for case, each in cases.items()}
    places = range(max(len(each.values) for each in cases.values()))
    values = [
        choose(index, {case: x.values[i] for case, x in cases.items() if i < len(x.values)})
        for i in places
    ]
    length = select_among(index, {case: each.length for case, each in cases.items()})
    if not is_filter or all(each.is_fixed and each.length is length for each in cases.values()):
        return Items.of(values, length)
    guards = {case: [guard for guard, _ in each.entries] for case, each in cases.items()}
    present = (
        select_among(index, {case: x[i] if i < len(x) else FALSE for case, x in guards.items()})
        for i in places
    )
    return Items.filtered(zip(present, values, strict=True))


def _merged_buffers(index: Node, cases: Mapping[int, Array]) -> Contents:
    first = next(iter(cases.values()))
    if first.size > LARGEST_ARRAY:
        return Unknown(too_large(first.size))
    columns = zip(*cases.values(), strict=True)
    chosen = (choose(index, dict(zip(cases, column, strict=True))) for column in columns)
    return np.fromiter(chosen, object, first.size)
