"""Conditions, comparisons and selections, simplified as they are made."""

import math
import operator
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.compiler.graph.nodes import FALSE, TRUE, Bound, Node, constant, node

LONGEST_CHAIN = 4  # of selections among constants; more become a table
REFINING_DEPTH = 3


def negation(a: Node) -> Node:
    if a.is_constant:
        return constant(not a.value)
    return a.args[0] if a.op == "not" else node("not", "bool", (a,))


def _are_opposite(a: Node, b: Node) -> bool:
    return (a.op == "not" and a.args[0] is b) or (b.op == "not" and b.args[0] is a)


def both(a: Node, b: Node) -> Node:
    if a is FALSE or b is FALSE or _are_opposite(a, b):
        return FALSE
    return b if a is TRUE or a is b else a if b is TRUE else node("and", "bool", (a, b))


def either(a: Node, b: Node) -> Node:
    if a is TRUE or b is TRUE or _are_opposite(a, b):
        return TRUE
    return b if a is FALSE or a is b else a if b is FALSE else node("or", "bool", (a, b))


def all_of(conditions: Iterable[Node]) -> Node:
    return reduce(both, conditions, TRUE)


def any_of(conditions: Iterable[Node]) -> Node:
    return reduce(either, conditions, FALSE)


def literals(condition: Node) -> list[Node]:
    """Conditions that all hold exactly when this one does."""
    found, left = [], [condition]
    while left:
        each = left.pop()
        if each.op == "and":
            left += reversed(each.args)
        elif each.op == "not" and each.args[0].op == "or":
            left += map(negation, reversed(each.args[0].args))
        elif each is not TRUE:
            found.append(each)
    return found


def base_and_offset(a: Node) -> tuple[Node, int]:
    if a.op == "add" and a.kind == "int" and a.args[1].is_constant:
        return a.args[0], a.args[1].value
    return a, 0


def offset(a: Node, amount: int) -> Node:
    """An int plus a constant. Two with the same base then differ by a known amount."""
    if a.is_constant:
        return constant(a.value + amount)
    base, so_far = base_and_offset(a)
    if so_far + amount == 0:
        return base
    return node(
        "add", "int", (base, constant(so_far + amount)), None, a.low + amount, a.high + amount
    )


def _compared(op: str, a: Node, b: Node) -> Node:
    compare = getattr(operator, op)
    if a.is_constant and b.is_constant:
        return constant(compare(a.value, b.value))
    if a.kind == "int" and base_and_offset(a)[0] is base_and_offset(b)[0]:
        return constant(compare(base_and_offset(a)[1], base_and_offset(b)[1]))
    if b.is_constant and is_between_constants(a):
        return select(a.args[0], *(constant(compare(x.value, b.value)) for x in a.args[1:]))
    return node(op, "bool", (a, b))


def is_between_constants(a: Node) -> bool:
    return a.op == "select" and a.args[1].is_constant and a.args[2].is_constant


def less(a: Node, b: Node) -> Node:
    if a.kind == "int" and (a.high < b.low or a.low >= b.high):
        return constant(a.high < b.low)
    return _compared("lt", a, b)


def at_most(a: Node, b: Node) -> Node:
    return negation(less(b, a)) if a.kind == "int" else _compared("le", a, b)


def equal(a: Node, b: Node) -> Node:
    if a.kind == "bool":
        return select(a, b, negation(b))
    if a.kind == "int" and (a.high < b.low or a.low > b.high):
        return FALSE
    a, b = (b, a) if a.is_constant else (a, b)
    if a.kind == "int" and b.is_constant and a.low + 1 == a.high == b.value:
        return negation(
            _compared("eq", a, constant(a.low))
        )  # so that a path sees them as opposites
    return _compared("eq", a, b)


def within(a: Node, low: int, high: int) -> Node:
    return both(at_most(constant(low), a), at_most(a, constant(high)))


def is_case(index: Node, case: int) -> Node:
    """As an index, false is 0 and true is 1."""
    if index.kind == "bool":
        return index if case else negation(index)
    return equal(index, constant(case))


def select(condition: Node, yes: Node, no: Node) -> Node:
    if condition.is_constant:
        return yes if condition.value else no
    if condition.op == "not":
        return select(condition.args[0], no, yes)
    if yes.op == "select" and yes.args[0] is condition:
        yes = yes.args[1]
    if no.op == "select" and no.args[0] is condition:
        no = no.args[2]
    if yes is no:
        return yes
    if yes.kind == "bool":
        if yes.is_constant or yes is condition:
            return both(negation(condition), no) if yes is FALSE else either(condition, no)
        if no.is_constant or no is condition:
            return either(negation(condition), yes) if no is TRUE else both(condition, yes)
    if yes.kind != "int":
        return node("select", yes.kind, (condition, yes, no))
    ranges = bounds_given(yes, condition), bounds_given(no, negation(condition))
    return node("select", "int", (condition, yes, no), None, *_union(ranges))


def _union(ranges: Iterable[tuple[Bound, Bound]]) -> tuple[Bound, Bound]:
    lows, highs = zip(*ranges, strict=True)
    return min(lows), max(highs)


def bounds_given(a: Node, fact: Node, depth: int = REFINING_DEPTH) -> tuple[Bound, Bound]:
    """An int's range where `fact` holds. This is what bounds a `min`, or a list's length."""
    low, high, is_denied = a.low, a.high, fact.op == "not"
    comparison = fact.args[0] if is_denied else fact
    if fact.op == "and" and depth:
        lows, highs = zip(*(bounds_given(a, each, depth - 1) for each in fact.args), strict=True)
        return max(lows), min(highs)
    if a.is_constant or comparison.op != "lt" or comparison.args[0].kind != "int":
        return low, high
    (lesser, greater), gap = (comparison.args[::-1], 0) if is_denied else (comparison.args, 1)
    base, shift = base_and_offset(a)
    if base is base_and_offset(lesser)[0]:
        high = min(high, greater.high - gap + shift - base_and_offset(lesser)[1])
    elif base is base_and_offset(greater)[0]:
        low = max(low, lesser.low + gap + shift - base_and_offset(greater)[1])
    elif base.op == "select" and depth:
        least, most = _union(bounds_given(each, fact, depth - 1) for each in base.args[1:])
        low, high = max(low, least + shift), min(high, most + shift)
    return (low, high) if low <= high else (a.low, a.high)


def minimum(a: Node, b: Node) -> Node:
    return select(less(b, a), b, a)


def maximum(a: Node, b: Node) -> Node:
    return select(less(a, b), b, a)


def clipped(a: Node, low: int, high: int) -> Node:
    return minimum(maximum(a, constant(low)), constant(high))


def select_among(index: Node, cases: Mapping[int, Node]) -> Node:
    """`cases[index]`. Where the index is no key, the result is any of them."""
    if index.kind == "bool":
        return select(index, cases.get(1) or cases[0], cases.get(0) or cases[1])
    cases = {k: each for k, each in cases.items() if index.low <= k <= index.high} or cases
    *others, (_, result) = cases.items()
    if all(each.is_constant for each in cases.values()):
        if result.kind == "int" and len({each.value - k for k, each in cases.items()}) == 1:
            return offset(index, result.value - [*cases][-1]) if others else result
        if len(cases) > LONGEST_CHAIN:
            return sparse_lookup(index, [*cases], np.array([x.value for x in cases.values()]))
    default = result
    for case, each in others:
        if each is not default:
            result = select(is_case(index, case), each, result)
    return result


def sparse_lookup(index: Node, keys: list[int], values: Array) -> Node:
    first = min(keys)
    table = np.full(max(keys) - first + 1, values[0])
    table[np.array(keys) - first] = values
    return lookup(offset(index, -first), table)


def lookup(index: Node, table: Array) -> Node:
    """An index outside the table gives its nearest end."""
    if index.is_constant:
        return constant(table.take(index.value, mode="clip").item())
    if (table == table[0]).all():
        return constant(table[0].item())
    if table.dtype == bool:
        return negation(equal(lookup(index, table.astype(np.int64)), constant(0)))
    if table.dtype.kind == "f":
        return node("lookup", "float", (index,), table.astype(np.float64).tobytes())
    low, high = int(table.min()), int(table.max())
    return node("lookup", "int", (index,), table.astype(np.int64).tobytes(), low, high)


def table_of(a: Node) -> Array:
    dtype: Any = np.float64 if a.kind == "float" else np.int64
    return np.frombuffer(a.value, dtype)


def is_bounded(a: Node) -> bool:
    return math.isfinite(a.high - a.low)
