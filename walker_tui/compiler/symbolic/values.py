"""The values that interpreted code handles, besides symbols, tuples and plain constants."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import count
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.compiler.graph.arithmetic import converted
from walker_tui.compiler.graph.logic import (
    LONGEST_CHAIN,
    is_case,
    select_among,
    sparse_lookup,
)
from walker_tui.compiler.graph.nodes import Node, constant, unknown
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.numbers import (
    KINDS,
    Symbol,
    cast,
    common_type,
    is_number,
    node_of,
    number_of,
)

Value = Any
new_serial = count(1).__next__


class Marker(Enum):
    MISSING = "missing"  # a variable, an attribute or a key that is not there

    OTHER_KEYS = "other keys"  # a dict's key for a list of the pairs whose own keys are symbolic


MISSING, OTHER_KEYS = Marker.MISSING, Marker.OTHER_KEYS


@dataclass(eq=False)
class Ref:
    """A list, dict, set, object or array buffer. Its contents are in the machine's heap."""

    type: Any
    host: Any = None  # the real object, if it existed before the env was interpreted
    serial: int = field(default_factory=new_serial)  # 0 for those
    detail: Any = None  # a deque's `maxlen`, a defaultdict's factory, or a buffer's dtype
    is_written: bool = False  # on any path


@dataclass(eq=False)
class View:
    """A NumPy array. Its elements lie in the buffer at `places`, plus `shift` if there is one."""

    buffer: Ref
    places: Array  # a view of an `arange`, so NumPy itself works out slices and reshapes
    shift: Node | None = None
    shifts: tuple[int, ...] = (0,)  # the values that `shift` may have
    serial: int = field(default_factory=new_serial)

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self.buffer.detail
        return dtype


class Ragged:
    """The type of a `Ref` that is an array whose length changes. It holds its rows."""


@dataclass(frozen=True, eq=False)
class OneOf:
    """`options[tag]`, for values that cannot be merged, such as None and a number."""

    tag: Node
    options: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class Unknown:
    """What cannot be compiled. That does no harm unless a result of the env depends on it."""

    why: Unsupported
    is_text: bool = False


@dataclass(frozen=True)
class Method:
    """A function with its first argument, or a built-in type's method by its name."""

    function: Any
    receiver: Value


@dataclass(frozen=True, eq=False)
class Transient:
    """It may hold symbols where a layout cannot see them, so it cannot be part of a state."""

    serial: int = field(default_factory=new_serial, kw_only=True)


@dataclass(frozen=True, eq=False)
class Range(Transient):
    """One whose start or stop is a symbol."""

    start: Node
    stop: Node
    step: int


@dataclass(frozen=True, eq=False)
class Generator(Transient):
    """`run` calls its argument with each item, so the consumer's code runs inside the loop."""

    run: Callable[[Callable[[Value], object]], object]
    state: Ref  # whether it has been used


def tuple_like(example: tuple[Value, ...] | type, values: Sequence[Value]) -> tuple[Value, ...]:
    """Of the example's own class, which may be a named tuple."""
    kind: Any = example if isinstance(example, type) else type(example)
    made: tuple[Value, ...] = tuple.__new__(kind, values)
    return made


def options_of(value: Value) -> tuple[Value, ...]:
    return value.options if type(value) is OneOf else (value,)


def as_number(value: Value, type: Any) -> Value:
    if isinstance(value, Unknown):
        return Symbol(unknown(value.why, KINDS[type]), type)
    return cast(value, type)


def merge_key(value: Value) -> Hashable:
    """Values with the same key can be merged into one."""
    if is_number(value):
        return "number"
    if isinstance(value, tuple):
        return type(value), len(value)
    return (type(value), value) if isinstance(value, Hashable) else id(value)


def choose(index: Node, cases: Mapping[int, Value]) -> Value:
    """`cases[index]`. Where the index is no key, the result is any of them."""
    first = next(iter(cases.values()))
    if index.is_constant:
        return cases.get(index.value, first)
    if all(each is first for each in cases.values()):
        return first
    types = set(map(type, cases.values()))
    if types - {Symbol} <= KINDS.keys():
        return _choose_number(index, cases, Symbol in types)
    if Unknown in types:
        return next(each for each in cases.values() if isinstance(each, Unknown))

    numbers: dict[Hashable, int] = {}
    groups: list[dict[int, Value]] = []
    tags = {}
    for case, value in cases.items():
        own = {}
        for place, option in enumerate(options_of(value)):
            number = numbers.setdefault(merge_key(option), len(numbers))
            if number == len(groups):
                groups.append({})
            groups[number][case] = option
            own[place] = constant(number)
        tags[case] = select_among(value.tag, own) if type(value) is OneOf else own[0]
    options = tuple(_merged(index, group) for group in groups)
    if len(options) == 1:
        return options[0]
    tag = converted(select_among(index, tags), "int")
    return options[tag.value] if tag.is_constant else OneOf(tag, options)


def _merged(index: Node, group: Mapping[int, Value]) -> Value:
    first = next(iter(group.values()))
    if is_number(first):
        return choose(index, group)
    if not isinstance(first, tuple) or len(group) == 1:
        return first
    columns = zip(*group.values(), strict=True)
    return tuple_like(first, [choose(index, dict(zip(group, c, strict=True))) for c in columns])


def _choose_number(index: Node, cases: Mapping[int, Value], has_symbols: bool) -> Value:
    type = common_type(cases.values())
    if has_symbols or len(cases) <= LONGEST_CHAIN:
        node = select_among(index, {k: node_of(cast(each, type)) for k, each in cases.items()})
    else:
        node = sparse_lookup(index, [*cases], np.array([*cases.values()], type))
    return number_of(node, type)


def where(condition: Node, yes: Value, no: Value) -> Value:
    return choose(condition, {1: yes, 0: no})


def is_option(value: Value, wanted: Value) -> Node:
    """Whether it is this very object."""
    for number, option in enumerate(value.options if type(value) is OneOf else ()):
        if option is wanted:
            return is_case(value.tag, number)
    return constant(value is wanted)


def without(value: Value, unwanted: Value) -> Value:
    """For a path on which it is known not to be that object. It must have another option."""
    if type(value) is not OneOf:
        return value
    return choose(value.tag, {n: x for n, x in enumerate(value.options) if x is not unwanted})
