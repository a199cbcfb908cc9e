"""The built-in functions that the prelude cannot express."""

import copy
import operator
from collections import OrderedDict, deque
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from walker_tui.compiler.graph.logic import both, less, negation
from walker_tui.compiler.graph.nodes import ZERO
from walker_tui.compiler.prelude import collections as prelude
from walker_tui.compiler.python import containers
from walker_tui.compiler.python.arrays import is_array, known, tensor_of
from walker_tui.compiler.python.attributes import get_attribute, set_attribute, store_attribute
from walker_tui.compiler.python.indexing import whole_number
from walker_tui.compiler.python.iteration import (
    is_a,
    items_of,
    length_of,
    pairs_of,
    special_method,
    truth,
)
from walker_tui.compiler.python.lookup import find
from walker_tui.compiler.python.native import attempt, described, fixed, python_type
from walker_tui.compiler.python.numpy_functions import Handler, array
from walker_tui.compiler.python.operators import operate, sequence_of
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.contents import Items
from walker_tui.compiler.symbolic.machine import Label, Machine
from walker_tui.compiler.symbolic.numbers import KINDS, Symbol, cast, number_of
from walker_tui.compiler.symbolic.values import (
    MISSING,
    Method,
    OneOf,
    Range,
    Ref,
    Transient,
    Unknown,
    Value,
    View,
    choose,
    tuple_like,
)


def scalar_of(machine: Machine, value: Value) -> Value:
    """The element of an array of one, and any other value as it is."""
    if not is_array(value):
        return known(machine.decide(value))
    if (data := tensor_of(machine, value).data).size != 1:
        machine.throw(TypeError("only an array of one element is a number"))
    return data.flat[0]


def _convert(kind: Any, machine: Machine, value: Value = 0) -> Value:
    if kind is bool:
        return number_of(truth(machine, value))
    if issubclass(kind, np.generic) and (
        is_array(value) or is_a(value, list) or isinstance(value, tuple)
    ):
        result = array(machine, value, kind)
        return (
            scalar_of(machine, result)
            if isinstance(result, View) and not result.places.shape
            else result
        )
    value = scalar_of(machine, value)
    if method := special_method(value, f"__{kind.__name__}__"):
        return machine.call(method, value)
    return (
        cast(value, kind)
        if type(value) is Symbol
        else attempt(machine, kind, fixed(machine, value))
    )


def _range(machine: Machine, *args: Value) -> Value:
    numbers = [whole_number(machine, each) for each in args]
    if all(each.is_constant for each in numbers):
        return attempt(machine, range, *(each.value for each in numbers))
    start, stop = (ZERO, numbers[0]) if len(numbers) == 1 else numbers[:2]
    return Range(start, stop, fixed(machine, args[2]) if args[2:] else 1)


def _isinstance(machine: Machine, value: Value, kinds: Value) -> bool:
    kind = python_type(known(machine.decide(value)))
    return bool(
        attempt(machine, issubclass, range if kind is Range else kind, fixed(machine, kinds))
    )


def _getattr(machine: Machine, value: Value, name: Value, default: Value = MISSING) -> Value:
    def found_or_default(end: Label) -> Value:
        def tried(missing: Label) -> None:
            outer, machine.handlers = (
                machine.handlers,
                (*machine.handlers, (AttributeError, missing)),
            )
            try:
                machine.jump(end, machine.deciding(get_attribute, value, fixed(machine, name)))
            finally:
                machine.handlers = outer

        machine.join(tried)
        return default

    if default is MISSING:
        return get_attribute(machine, value, fixed(machine, name))
    return machine.join(found_or_default)


class Nothing(Enum):
    FOUND = 0


def _hasattr(machine: Machine, value: Value, name: Value) -> Value:
    own = (
        machine.read(value).get(name)
        if isinstance(value, Ref) and isinstance(machine.read(value), dict)
        else None
    )
    if isinstance(own, Unknown):
        return own
    found = _getattr(machine, value, name, Nothing.FOUND)
    return machine.call(operator.is_not, found, Nothing.FOUND)


def _deque(machine: Machine, iterable: Value = (), maxlen: Value = None) -> Value:
    made = machine.new(deque, Items.of(()), fixed(machine, maxlen))
    machine.call(prelude.ListMethods.extend, made, iterable)
    return made


def _ordered_dict(machine: Machine, *args: Value, **kwargs: Value) -> Value:
    made = machine.new(OrderedDict, {})
    machine.call(prelude.DictMethods.update, made, *args, **kwargs)
    return made


def _set(machine: Machine, iterable: Value = ()) -> Value:
    kept: list[tuple[Any, Value]] = []
    items = items_of(machine, iterable)
    if (ordered := containers.in_set_order(machine, items)) is not items or is_a(iterable, set):
        return machine.new(set, ordered)
    for guard, value in items.entries:
        earlier = machine.new(list, Items.filtered(kept))
        is_new = negation(truth(machine, containers.contains(machine, earlier, value)))
        kept.append((both(guard, is_new), value))
    return machine.new(set, Items.filtered(kept))


def member_of_enum(machine: Machine, kind: Any, value: Value) -> Value:
    members, value = [*kind], scalar_of(machine, value)
    if isinstance(value, kind):
        return value
    place = find(machine, Items.of(machine.host.value(x.value) for x in members), value)
    machine.throw_if(less(place, ZERO), ValueError(f"it is no {kind.__name__}"))
    return choose(place, dict(enumerate(members)))


def _copy(machine: Machine, value: Value) -> Value:
    if is_array(value):
        return array(machine, value)
    is_ref = isinstance(value := machine.decide(value), Ref)
    if is_ref and (method := special_method(value, "__copy__")):
        return machine.call(method, value)
    return containers.shallow_copy(machine, value) if is_ref else value


def _deepcopy(machine: Machine, value: Value, memo: dict[Any, Value] | None = None) -> Value:
    memo = {} if memo is None else memo
    again = partial(_deepcopy, machine, memo=memo)
    if isinstance(value, tuple):
        return tuple_like(value, [*map(again, value)])
    if isinstance(value, OneOf):
        return choose(value.tag, dict(enumerate(map(again, value.options))))
    if not isinstance(value, Ref | View):
        return value
    if special_method(value, "__deepcopy__") or getattr(value, "dtype", None) == np.dtype(object):
        raise Unsupported(f"a deep copy of {described(value)}")
    if value not in memo:
        memo[value] = made = (
            array(machine, value)
            if isinstance(value, View)
            else containers.shallow_copy(machine, value)
        )
        if isinstance(made, Ref) and isinstance(contents := machine.read(made), dict):
            machine.write(made, {key: again(each) for key, each in contents.items()})
        elif isinstance(made, Ref) and isinstance(contents, Items):
            machine.write(
                made, Items(tuple(map(again, contents.values)), contents.length, contents.guards)
            )
    return memo[value]


def _callable(machine: Machine, value: Value) -> bool:
    value = known(machine.decide(value))
    is_function = isinstance(value, Method) or (
        isinstance(value, Transient) and hasattr(value, "definition")
    )
    return is_function or callable(value) or bool(special_method(value, "__call__"))


def _absolute(machine: Machine, value: Value) -> Value:
    return operate(machine, abs, value)


HANDLERS: dict[Any, Handler] = {
    **{kind: partial(_convert, kind) for kind in KINDS},
    abs: _absolute,
    len: lambda machine, value: number_of(length_of(machine, value)),
    range: _range,
    slice: lambda machine, *args: slice(*args),
    list: lambda machine, iterable=(): machine.new(list, items_of(machine, iterable)),
    tuple: lambda machine, iterable=(): sequence_of(machine, tuple, items_of(machine, iterable)),
    set: _set,
    deque: _deque,
    OrderedDict: _ordered_dict,
    isinstance: _isinstance,
    type: lambda machine, value: python_type(machine.decide(value)),
    callable: _callable,
    getattr: _getattr,
    hasattr: _hasattr,
    setattr: lambda machine, a, name, value: set_attribute(machine, a, fixed(machine, name), value),
    object.__setattr__: store_attribute,
    object.__init__: lambda machine, *args, **kwargs: None,
    copy.copy: _copy,
    copy.deepcopy: _deepcopy,
    operator.getitem: containers.get_item,
    prelude.refill: containers.refill,
    prelude.field_names: lambda machine, x: tuple(prelude.field_names(machine.decide(x).type)),
    prelude.append: containers.append,
    prelude.reverse_of: lambda machine, x: machine.new(
        list, Items.filtered(items_of(machine, x).entries[::-1])
    ),
}
LIST_PRIMITIVES: dict[str, Handler] = {
    "append": containers.append,
    "insert": containers.insert,
    "clear": containers.refill,
    "copy": containers.shallow_copy,
    "index": containers.index_of,
}
DICT_PRIMITIVES: dict[str, Handler] = {
    "items": lambda machine, mapping: machine.new(list, pairs_of(machine, mapping)),
    "get": containers.entry_or,
    "clear": containers.refill,
    "copy": containers.shallow_copy,
}
