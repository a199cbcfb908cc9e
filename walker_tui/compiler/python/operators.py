"""Python's operators, on any values."""

import dataclasses
import operator
from collections import deque
from enum import Enum
from typing import Any

import numpy as np

from walker_tui.compiler.graph.logic import (
    all_of,
    any_of,
    both,
    either,
    equal,
    is_bounded,
    negation,
)
from walker_tui.compiler.graph.nodes import FALSE, LARGEST_INT, TRUE, Node, constant
from walker_tui.compiler.prelude import collections as prelude
from walker_tui.compiler.python.arrays import NeedsUnknown, elementwise, is_array, known
from walker_tui.compiler.python.indexing import assign
from walker_tui.compiler.python.iteration import is_a, items_of, special_method, truth
from walker_tui.compiler.python.native import (
    NotConcrete,
    attempt,
    call_native,
    described,
    python_type,
)
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.contents import Items
from walker_tui.compiler.symbolic.host import MAPPINGS
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import (
    Symbol,
    apply,
    cast,
    is_number,
    node_of,
    number_of,
    type_of,
)
from walker_tui.compiler.symbolic.values import (
    OneOf,
    Ref,
    Unknown,
    Value,
    View,
    is_option,
    options_of,
)

DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
GROWING = (operator.mul, operator.pow, operator.lshift)  # where Python's ints soon pass ours
EQUALITIES = (operator.eq, operator.ne)
ORDERS = (operator.lt, operator.le, operator.gt, operator.ge)
REFLECTED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
ON_SETS = {
    operator.or_: prelude.SetMethods.union,
    operator.and_: prelude.SetMethods.intersection,
    operator.sub: prelude.SetMethods.difference,
    operator.le: prelude.SetMethods.issubset,
    operator.ge: prelude.SetMethods.issuperset,
    operator.eq: prelude.sets_are_equal,
}


def operate(machine: Machine, function: Any, *operands: Value) -> Value:
    if all(map(is_number, operands)):
        return on_numbers(machine, function, *operands)
    try:
        return machine.deciding(_operate, function, *operands)
    except NeedsUnknown as need:
        return need.value


def on_numbers(machine: Machine, function: Any, *operands: Value) -> Value:
    if Symbol not in map(type, operands):
        return attempt(machine, function, *operands)
    if function in DIVISIONS and {*map(type_of, operands)} <= {bool, int, float}:
        machine.throw_if(negation(truth(machine, operands[1])), ZeroDivisionError())
    result = attempt(machine, apply, function, *operands)
    if function in GROWING and type_of(result) is int and not is_bounded(node_of(result)):
        a, b = (cast(each, float) for each in operands)
        size = (
            apply(operator.mul, a, apply(operator.pow, 2.0, b))
            if function is operator.lshift
            else apply(function, a, b)
        )
        is_too_large = node_of(apply(operator.ge, apply(abs, size), float(LARGEST_INT)))
        machine.fault_if(is_too_large, "makes a whole number of more than 64 bits")
    return result


def _operate(machine: Machine, function: Any, *operands: Value) -> Value:
    operands = tuple(known(x) if is_array(x) else known(machine.decide(x)) for x in operands)
    operands = tuple(
        x.value if isinstance(x, Enum) and isinstance(x, int | float) else x for x in operands
    )
    first, last = operands[0], operands[-1]
    if all(map(is_number, operands)):
        return on_numbers(machine, function, *operands)
    if (
        function in EQUALITIES
        and any(x is None for x in operands)
        and not any(map(is_array, operands))
    ):
        return function(first, last)
    has_numpy = any(is_number(x) and issubclass(type_of(x), np.generic) for x in operands)
    is_listed = function is not operator.mul and any(
        is_a(x, list) or type(x) is tuple for x in operands
    )
    if any(map(is_array, operands)) or (has_numpy and is_listed):
        if function is operator.matmul:
            return machine.call(np.matmul, *operands)
        return elementwise(machine, function, *operands)
    if (result := _by_special_method(machine, function, operands)) is not NotImplemented:
        return result
    if function is operator.ne:
        return number_of(negation(truth(machine, operate(machine, operator.eq, *operands))))
    try:
        return call_native(machine, function, operands, {})
    except NotConcrete:
        return _on_containers(machine, function, first, last)


def _by_special_method(machine: Machine, function: Any, operands: tuple[Value, ...]) -> Value:
    name = function.__name__.rstrip("_")
    attempts = [(name, operands), (REFLECTED.get(name, f"r{name}"), operands[::-1])]
    for own_name, own in attempts[: len(operands)]:
        if method := special_method(own[0], f"__{own_name}__"):
            if (
                own_name == "eq"
                and dataclasses.is_dataclass(own[0].type)
                and "<" in method.__code__.co_filename
            ):
                return _equal_fields(machine, *own)
            if (result := machine.call(method, *own)) is not NotImplemented:
                return result
    return NotImplemented


def _equal_fields(machine: Machine, a: Ref, b: Value) -> Value:
    if python_type(b) is not a.type:
        return False
    names = [each.name for each in dataclasses.fields(a.type) if each.compare]
    rows = (tuple(machine.call(getattr, each, name) for name in names) for each in (a, b))
    return operate(machine, operator.eq, *rows)


def _sequence_kind(value: Value) -> type | None:
    return tuple if isinstance(value, tuple) else value.type if is_a(value, list, deque) else None


def _on_containers(machine: Machine, function: Any, a: Value, b: Value) -> Value:
    kind, other = _sequence_kind(a), _sequence_kind(b)
    if kind and kind is other:
        if function is operator.eq:
            return number_of(_equal_items(machine, items_of(machine, a), items_of(machine, b)))
        if function is operator.add:
            return sequence_of(machine, kind, items_of(machine, a).joined(items_of(machine, b)))
        if function in ORDERS:
            return machine.call(prelude.compare_sequences, function, a, b)
    if function is operator.mul and (kind or other):
        items, times = (items_of(machine, a), b) if kind else (items_of(machine, b), a)
        entries = items.entries * machine.concrete(times)
        return sequence_of(machine, kind or other, Items.filtered(entries))
    if function in ON_SETS and all(is_a(x, set) or type(x) is frozenset for x in (a, b)):
        return machine.call(ON_SETS[function], a, b)
    if function is operator.eq:
        if is_a(a, *MAPPINGS) and is_a(b, *MAPPINGS):
            return machine.call(prelude.dicts_are_equal, a, b)
        return a is b
    if isinstance(a, str) and function in (operator.mod, operator.mul):
        return machine.unknown("text that is made from a number that changes", is_text=True)
    if any(x is None or isinstance(x, str) for x in (a, b)):
        machine.throw(TypeError(f"{described(a)} and {described(b)} do not go with this operator"))
    raise Unsupported(f"`{function.__name__}` on {described(a)} and {described(b)}")


def sequence_of(machine: Machine, kind: Any, items: Items) -> Value:
    if kind is not tuple:
        return machine.new(kind, items)
    return items.packed.values[: machine.concrete(number_of(items.length))]


def _equal_items(machine: Machine, a: Items, b: Items) -> Node:
    if (same_length := equal(a.length, b.length)) is FALSE:
        return FALSE
    pairs = zip(a.packed.entries, b.packed.values, strict=False)
    alike = (either(negation(is_there), matches(machine, x, y)) for (is_there, x), y in pairs)
    return both(same_length, all_of(alike))


def matches(machine: Machine, a: Value, b: Value) -> Node:
    """As a container compares its items: by identity first."""
    if a is b and not isinstance(a, Unknown):
        return TRUE
    return truth(machine, operate(machine, operator.eq, a, b))


def identical(machine: Machine, a: Value, b: Value) -> Value:
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return a if isinstance(a, Unknown) else b
    cases = (
        all_of([is_option(a, x), is_option(b, y), _is_same(x, y)])
        for x in options_of(a)
        for y in options_of(b)
    )
    return number_of(any_of(cases))


def _is_same(a: Value, b: Value) -> Node:
    if Symbol in (type(a), type(b)) and is_number(a) and is_number(b) and type_of(a) is type_of(b):
        return equal(node_of(a), node_of(b))
    return constant(a is b)


def operate_in_place(machine: Machine, function: Any, target: Value, operand: Value) -> Value:
    """The value that an augmented assignment stores."""
    if not any(isinstance(each, Ref | View) for each in options_of(target)):
        return operate(machine, function, target, operand)
    return machine.deciding(_in_place, function, target, operand)


def _in_place(machine: Machine, function: Any, target: Value, operand: Value) -> Value:
    if method := special_method(
        target := machine.decide(target), f"__i{function.__name__.rstrip('_')}__"
    ):
        return machine.call(method, target, operand)
    if is_a(target, list, deque) and function is operator.add and not is_array(operand):
        machine.call(prelude.ListMethods.extend, target, operand)
        return target
    result = operate(machine, function, target, operand)
    if isinstance(target, View):
        assign(machine, target, result)
    elif is_a(target, list, set) and not isinstance(result, View | OneOf):
        machine.write(target, result if isinstance(result, Unknown) else machine.read(result))
    else:
        return result
    return target
