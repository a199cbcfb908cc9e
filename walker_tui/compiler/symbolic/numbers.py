"""Numbers that are known only on the device. Each has a Python or NumPy type, and acts like it."""

import math
import operator
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import numpy as np

from walker_tui.compiler.graph import arithmetic, logic
from walker_tui.compiler.graph.arithmetic import converted
from walker_tui.compiler.graph.nodes import Bound, Kind, Node, constant
from walker_tui.compiler.refusal import Unsupported

NUMPY_INTS = {np.dtype(code).type for code in np.typecodes["AllInteger"]}
KINDS: dict[Any, Kind] = {bool: "bool", np.bool_: "bool", int: "int", float: "float"}
KINDS |= {np.float32: "float", np.float64: "float"}
KINDS.update((each, "int") for each in NUMPY_INTS)
NARROW_RANGES = {
    x: (int(np.iinfo(x).min), int(np.iinfo(x).max)) for x in NUMPY_INTS if x(0).itemsize < 8
}
PYTHON_TYPES: dict[Kind, type] = {"bool": bool, "int": int, "float": float}


class Symbol:
    """Its operators are for NumPy's functions of object arrays."""

    __slots__ = ("node", "type")
    __array_ufunc__ = None

    def __init__(self, node: Node, type: Any) -> None:
        self.node, self.type = node, type

    def __add__(self, other: Any) -> Any:
        return apply(operator.add, self, other)

    def __sub__(self, other: Any) -> Any:
        return apply(operator.sub, self, other)

    def __rsub__(self, other: Any) -> Any:
        return apply(operator.sub, other, self)

    def __mul__(self, other: Any) -> Any:
        return apply(operator.mul, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __bool__(self) -> bool:
        raise Unsupported("this use of a number that changes")


def is_number(value: Any) -> bool:
    return type(value) in KINDS or type(value) is Symbol


def type_of(number: Any) -> Any:
    return number.type if type(number) is Symbol else type(number)


def node_of(number: Any) -> Node:
    if type(number) is Symbol:
        return number.node
    return constant(PYTHON_TYPES[KINDS[type(number)]](number))


def number_of(node: Node, type: Any = None) -> Any:
    """A plain number if the node is constant. Without `type`, it is Python's."""
    type = type or PYTHON_TYPES[node.kind]
    return type(node.value) if node.is_constant else Symbol(node, type)


def range_of(type: Any) -> tuple[Bound, Bound]:
    return NARROW_RANGES.get(type, (-math.inf, math.inf))


def _fitted(node: Node, type: Any) -> Node:
    if type not in KINDS:
        raise Unsupported(f"a {type.__name__} that changes")
    node = converted(node, KINDS[type])
    if type is np.float32:
        return arithmetic.as_float32(node)
    return arithmetic.wrapped(node, *range_of(type)) if node.kind == "int" else node


def cast(number: Any, type: Any) -> Any:
    return number if type_of(number) is type else number_of(_fitted(node_of(number), type), type)


def common_type(numbers: Iterable[Any]) -> Any:
    """For a value that is of one type on some paths, and of another on the rest."""
    return _common_type(frozenset(map(type_of, numbers)))


@cache
def _common_type(types: frozenset[Any]) -> Any:
    if len(types) == 1:
        return next(iter(types))
    for each in (np.float32, np.float64, float):
        if each in types:
            return each
    if types <= {bool, np.bool_}:
        return bool
    return int if types <= {int, bool, np.bool_} else np.int64


def _not_equal(a: Node, b: Node) -> Node:
    return logic.negation(logic.equal(a, b))


def _is_finite(a: Node) -> Node:
    return logic.less(arithmetic.absolute(a), constant(math.inf))


def _sign(a: Node) -> Node:
    zero, one, minus_one = (converted(constant(each), a.kind) for each in (0, 1, -1))
    return logic.select(logic.less(zero, a), one, logic.select(logic.less(a, zero), minus_one, a))


def _invert(a: Node) -> Node:
    return logic.negation(a) if a.kind == "bool" else arithmetic.subtract(constant(-1), a)


def _rounding(name: str) -> Callable[[Node], Node]:
    return lambda a: arithmetic.function(name, a) if a.kind == "float" else a


def _times(factor: float) -> Callable[[Node], Node]:
    return lambda a: arithmetic.multiply(a, constant(factor))


# A rule says in which type it takes its operands: the result's, their common one, or a fixed one.
RESULT, COMMON, BITS = "result", "common", "bits"
RULES: dict[Any, tuple[Any, Callable[..., Node]]] = {}


def _rule(operand_type: Any, rule: Callable[..., Node], *functions: Any) -> None:
    RULES.update(dict.fromkeys(functions, (operand_type, rule)))


_rule(RESULT, arithmetic.add, operator.add, np.add)
_rule(RESULT, arithmetic.subtract, operator.sub, np.subtract)
_rule(RESULT, arithmetic.multiply, operator.mul, np.multiply)
_rule(RESULT, arithmetic.divide, operator.truediv, np.divide)
_rule(RESULT, arithmetic.floor_divide, operator.floordiv, np.floor_divide)
_rule(RESULT, arithmetic.remainder, operator.mod, np.remainder)
_rule(RESULT, arithmetic.power, operator.pow, np.power, np.float_power, math.pow, pow)
_rule(RESULT, arithmetic.negative, operator.neg, np.negative)
_rule(RESULT, lambda a: a, operator.pos, np.positive)
_rule(RESULT, lambda a: arithmetic.multiply(a, a), np.square)
_rule(RESULT, arithmetic.absolute, abs, np.absolute, np.fabs, math.fabs)
_rule(RESULT, _sign, np.sign)
_rule(RESULT, logic.minimum, np.minimum, np.fmin)
_rule(RESULT, logic.maximum, np.maximum, np.fmax)
_rule(RESULT, partial(arithmetic.shifted, "left"), operator.lshift, np.left_shift)
_rule(RESULT, partial(arithmetic.shifted, "right"), operator.rshift, np.right_shift)
_rule(RESULT, _times(math.pi / 180), math.radians, np.radians, np.deg2rad)
_rule(RESULT, _times(180 / math.pi), math.degrees, np.degrees, np.rad2deg)
_rule(BITS, partial(arithmetic.bitwise, "and"), operator.and_, np.bitwise_and)
_rule(BITS, partial(arithmetic.bitwise, "or"), operator.or_, np.bitwise_or)
_rule(BITS, partial(arithmetic.bitwise, "xor"), operator.xor, np.bitwise_xor)
_rule(BITS, _invert, operator.invert, np.invert)
_rule(COMMON, logic.less, operator.lt, np.less)
_rule(COMMON, logic.at_most, operator.le, np.less_equal)
_rule(COMMON, lambda a, b: logic.less(b, a), operator.gt, np.greater)
_rule(COMMON, lambda a, b: logic.at_most(b, a), operator.ge, np.greater_equal)
_rule(COMMON, logic.equal, operator.eq, np.equal)
_rule(COMMON, _not_equal, operator.ne, np.not_equal)
_rule(COMMON, _rounding("floor"), math.floor, np.floor)
_rule(COMMON, _rounding("ceil"), math.ceil, np.ceil)
_rule(COMMON, _rounding("trunc"), math.trunc, np.trunc)
_rule(COMMON, _rounding("rint"), round, np.rint)
_rule(bool, logic.both, np.logical_and)
_rule(bool, logic.either, np.logical_or)
_rule(bool, _not_equal, np.logical_xor)
_rule(bool, logic.negation, np.logical_not)
_rule(float, lambda a: _not_equal(a, a), math.isnan, np.isnan)
_rule(float, _is_finite, math.isfinite, np.isfinite)
_rule(
    float, lambda a: logic.equal(arithmetic.absolute(a), constant(math.inf)), math.isinf, np.isinf
)
for _name in (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "hypot", "copysign", "fmod"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "sqrt", "cbrt"),
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p"),
):
    _in_numpy = getattr(np, f"arc{_name[1:]}" if _name[0] == "a" else _name)
    _rule(float, partial(arithmetic.function, _name), getattr(math, _name), _in_numpy)
for _name in ("erf", "erfc", "lgamma"):
    _rule(float, partial(arithmetic.function, _name), getattr(math, _name))


@cache
def result_type(function: Any, *types: Any) -> Any:
    """Python and NumPy are asked, so that their rules of promotion need not be repeated here."""
    with np.errstate(all="ignore"):
        example = 0 if function is math.atanh else 1
        return type(function(*(each(example) for each in types)))


def apply(function: Any, *operands: Any) -> Any:
    """One of `RULES`, on numbers. It raises what the function does for operands of their types."""
    if Symbol not in map(type, operands):
        with np.errstate(all="ignore"):
            return function(*operands)
    types = [*map(type_of, operands)]
    result, (wanted, rule) = result_type(function, *types), RULES[function]
    if rule is arithmetic.power and result is int and node_of(operands[1]).low < 0:
        result = float
    if wanted == COMMON:
        wanted = result_type(operator.add, types[0], types[-1])
        wanted = wanted if KINDS[wanted] == "float" else int
    elif wanted in (RESULT, BITS):
        wanted = int if wanted == RESULT and KINDS.get(result) == "bool" else result
    nodes = (node_of(cast(each, wanted)) for each in operands)
    return number_of(_fitted(rule(*nodes), result), result)
