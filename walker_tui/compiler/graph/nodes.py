"""The graph's nodes. Each is a pure operation, and two that are alike are one object."""

import math
from collections.abc import Hashable
from functools import lru_cache
from itertools import count
from typing import Any, Literal
from weakref import WeakValueDictionary

from walker_tui.compiler.refusal import Unsupported

Kind = Literal["bool", "int", "float"]
Bound = Any  # an int, or an infinity
LARGEST_INT = 2**63 - 1

_interned: WeakValueDictionary[Hashable, "Node"] = WeakValueDictionary()
_operations = count()


class Node:
    __slots__ = ("__weakref__", "args", "high", "kind", "loops", "low", "op", "unknown", "value")

    op: str
    kind: Kind
    args: tuple["Node", ...]
    value: Any  # a constant's value, or whatever else tells two nodes of one `op` apart
    low: Bound  # an int lies between these two in every env
    high: Bound
    loops: int  # bit n is set if it depends on a variable of the loop at depth n + 1
    unknown: Unsupported | None  # set if it depends on something that cannot be compiled

    @property
    def is_constant(self) -> bool:
        return self.op == "constant"


def operations_so_far() -> int:
    """A running count, whose differences measure how much code something has made."""
    return next(_operations)


def node(
    op: str,
    kind: Kind,
    args: tuple[Node, ...] = (),
    value: Any = None,
    low: Bound = -math.inf,
    high: Bound = math.inf,
) -> Node:
    if op != "constant":
        if low == high:
            return constant(int(low))
        next(_operations)
    # As text, 0.0 and -0.0 differ, and a NaN equals itself.
    key = (op, kind, args, value.hex() if isinstance(value, float) else value, low, high)
    if (found := _interned.get(key)) is not None:
        return found
    made = _interned[key] = Node()
    made.op, made.kind, made.args, made.value = op, kind, args, value
    has_wrapped = LARGEST_INT < high < math.inf or -math.inf < low < -LARGEST_INT - 1
    made.low, made.high = (-math.inf, math.inf) if has_wrapped else (low, high)
    made.loops, made.unknown = 0, None
    for each in args:
        made.loops |= each.loops
        made.unknown = made.unknown or each.unknown
    return made


def constant(value: bool | int | float) -> Node:
    if isinstance(value, bool):
        return node("constant", "bool", value=value)
    if isinstance(value, float):
        return node("constant", "float", value=float(value))
    return _whole_constant(value)


@lru_cache(8192)
def _whole_constant(value: int) -> Node:
    if not -LARGEST_INT - 1 <= value <= LARGEST_INT:
        raise Unsupported("a whole number of more than 64 bits")
    return node("constant", "int", (), value, value, value)


TRUE, FALSE, ZERO, ONE = constant(True), constant(False), constant(0), constant(1)


def given(name: Hashable, kind: Kind, low: Bound = -math.inf, high: Bound = math.inf) -> Node:
    """An input of the program: an action, or a slot of the state."""
    return node("input", kind, (), name, low, high)


def unknown(why: Unsupported, kind: Kind) -> Node:
    made = node("unknown", kind, value=why)
    made.unknown = why
    return made


def loop_variable(
    depth: int, number: int, kind: Kind, low: Bound = -math.inf, high: Bound = math.inf
) -> Node:
    made = node("variable", kind, (), (depth, number), low, high)
    if not made.is_constant:
        made.loops = 1 << depth - 1
    return made


def loop(depth: int, variables: list[Node], first: list[Node], following: list[Node]) -> list[Node]:
    """The variables' last values. They start as `first`, and while the one numbered 0 is true,
    they become `following`.
    """
    whole = node("loop", "bool", (*first, *following), depth)
    whole.loops &= ~(1 << depth - 1)
    return [
        node("result", each.kind, (whole,), number, each.low, each.high)
        for number, each in enumerate(variables)
    ]
