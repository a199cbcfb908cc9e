"""Arithmetic on nodes. Both operands are of one kind, and an int's range is carried along."""

import math
from itertools import product

import numpy as np

from walker_tui.compiler.graph.logic import (
    base_and_offset,
    both,
    either,
    equal,
    is_between_constants,
    less,
    negation,
    offset,
    select,
)
from walker_tui.compiler.graph.nodes import ONE, ZERO, Kind, Node, constant, node

CONVERSIONS = {"bool": bool, "int": int, "float": float}


def _is(a: Node, value: int) -> bool:
    return a.is_constant and a.value == value


def add(a: Node, b: Node) -> Node:
    a, b = (b, a) if a.is_constant else (a, b)
    if a.kind == "float":
        return a if _is(b, 0) else node("add", "float", (a, b))
    if b.is_constant:
        return offset(a, b.value)
    return node("add", "int", (a, b), None, a.low + b.low, a.high + b.high)


def subtract(a: Node, b: Node) -> Node:
    if a.kind == "float":
        return a if _is(b, 0) else node("subtract", "float", (a, b))
    if b.is_constant:
        return offset(a, -b.value)
    (base, shift), (other_base, other_shift) = base_and_offset(a), base_and_offset(b)
    if base is other_base:
        return constant(shift - other_shift)
    return node("subtract", "int", (a, b), None, a.low - b.high, a.high - b.low)


def multiply(a: Node, b: Node) -> Node:
    a, b = (b, a) if a.is_constant else (a, b)
    if _is(b, 1):
        return a
    if a.kind == "float":
        return node("multiply", "float", (a, b))
    corners = [x * y if x and y else 0 for x, y in product((a.low, a.high), (b.low, b.high))]
    return node("multiply", "int", (a, b), None, min(corners), max(corners))


def divide(a: Node, b: Node) -> Node:
    return a if _is(b, 1) else node("divide", "float", (a, b))


def floor_divide(a: Node, b: Node) -> Node:
    if a.kind == "float":
        return function("floor_quotient", a, b)
    if not (b.is_constant and b.value > 0):
        return node("call", "int", (a, b), "whole_quotient")
    low, high = (end // b.value if math.isfinite(end) else end for end in (a.low, a.high))
    return a if b is ONE else node("call", "int", (a, b), "whole_quotient", low, high)


def remainder(a: Node, b: Node) -> Node:
    """With the sign of the divisor."""
    if a.kind == "float":
        return function("floor_remainder", a, b)
    if 0 <= a.low <= a.high < b.low:
        return a
    bounds = (0, max(b.high - 1, 0)) if b.low >= 0 else ()
    return node("call", "int", (a, b), "whole_remainder", *bounds)


def negative(a: Node) -> Node:
    return subtract(ZERO, a) if a.kind == "int" else node("negative", "float", (a,))


def absolute(a: Node) -> Node:
    if a.kind == "float":
        return function("fabs", a)
    if a.low >= 0:
        return a
    return node("select", "int", (less(a, ZERO), negative(a), a), None, 0, max(-a.low, a.high))


def power(a: Node, b: Node) -> Node:
    if b.is_constant and b.value in range(1, 9):
        half = power(a, constant(type(b.value)(b.value // 2))) if b.value > 1 else None
        square = multiply(half, half) if half else None
        return multiply(square, a) if square and b.value % 2 else square or a
    if a.kind == "int":
        return converted(
            function("rint", power(converted(a, "float"), converted(b, "float"))), "int"
        )
    return function("sqrt", a) if _is_half(b) else function("pow", a, b)


def _is_half(a: Node) -> bool:
    return a.is_constant and a.value == 0.5


def bitwise(op: str, a: Node, b: Node) -> Node:
    """`op` is "and", "or" or "xor"."""
    if a.kind == "bool":
        return negation(equal(a, b)) if op == "xor" else {"and": both, "or": either}[op](a, b)
    highs = [each.high for each in (a, b) if each.low >= 0]
    bounds = (0, min(highs)) if op == "and" and highs else ()
    return node(op, "int", (a, b), None, *bounds)


def shifted(op: str, a: Node, b: Node) -> Node:
    """`op` is "left" or "right"."""
    return node(op, "int", (a, b))


def function(name: str, *args: Node) -> Node:
    """A function of floats that OpenCL or numbers.cl has."""
    return node("call", "float", args, name)


def converted(a: Node, kind: Kind) -> Node:
    """A float is cut towards zero, as by `int`."""
    if a.kind == kind:
        return a
    if a.is_constant and (kind != "int" or math.isfinite(a.value)):
        return constant(CONVERSIONS[kind](a.value))
    if kind == "bool":
        return negation(equal(a, converted(ZERO, a.kind)))
    if a.kind == "bool":
        return select(a, converted(ONE, kind), converted(ZERO, kind))
    if is_between_constants(a):
        return select(a.args[0], *(converted(each, kind) for each in a.args[1:]))
    if a.op == "call" and a.value == "to_precise":
        return a.args[0]
    return node("call", kind, (a,), "to_precise" if kind == "float" else "to_integer")


def as_float32(a: Node) -> Node:
    if a.is_constant:
        with np.errstate(over="ignore"):
            return constant(float(np.float32(a.value)))
    if is_between_constants(a):
        return select(a.args[0], *map(as_float32, a.args[1:]))
    return a if a.op == "call" and a.value == "as_float32" else function("as_float32", a)


def wrapped(a: Node, low: int, high: int) -> Node:
    """As an int type with this range overflows."""
    if low <= a.low and a.high <= high:
        return a
    if a.is_constant:
        return constant((a.value - low) % (high - low + 1) + low)
    return node("call", "int", (a, constant(low), constant(high - low)), "wrapped", low, high)
