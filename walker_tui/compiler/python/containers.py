"""Subscripts and membership, and the few methods of containers that the prelude builds on."""

from collections import Counter, defaultdict, deque
from enum import Enum, EnumType

import numpy as np

from walker_tui.compiler.graph import arithmetic
from walker_tui.compiler.graph.logic import (
    any_of,
    both,
    less,
    maximum,
    minimum,
    negation,
    offset,
    select,
)
from walker_tui.compiler.graph.nodes import ZERO, Node, constant
from walker_tui.compiler.python.arrays import is_array, is_ragged, known, result_of, tensor_of
from walker_tui.compiler.python.indexing import (
    array_item,
    checked_index,
    is_symbolic_slice,
    set_array_item,
    slice_span,
    whole_number,
)
from walker_tui.compiler.python.iteration import is_a, items_of, special_method, truth
from walker_tui.compiler.python.lookup import (
    coordinates_of,
    entry,
    find,
    find_in_table,
    is_concrete,
    with_entry,
)
from walker_tui.compiler.python.native import (
    attempt,
    described,
    fixed,
)
from walker_tui.compiler.python.operators import matches, operate, sequence_of
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.contents import Items
from walker_tui.compiler.symbolic.host import MAPPINGS
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import Symbol, is_number, node_of, number_of
from walker_tui.compiler.symbolic.values import (
    MISSING,
    OTHER_KEYS,
    OneOf,
    Ragged,
    Range,
    Ref,
    Unknown,
    Value,
    View,
    is_option,
    options_of,
    where,
    without,
)


def entry_or(machine: Machine, mapping: Value, key: Value, default: Value = None) -> Value:
    """`dict.get`."""
    value = entry(machine, known(machine.read(mapping)), key)
    return where(is_option(value, MISSING), default, without(value, MISSING))


def contains(machine: Machine, container: Value, key: Value) -> Value:
    if is_a(container, *MAPPINGS):
        # Only whether each value is there matters, so the rest need not be merged.
        entries = known(machine.read(container)).items()
        marks = {k: x if type(x) is OneOf or k is OTHER_KEYS else None for k, x in entries}
        value = known(entry(machine, marks, key))
        return number_of(negation(is_option(value, MISSING)))
    container = known(machine.decide(container))
    if isinstance(container, str | bytes):
        return attempt(machine, container.__contains__, fixed(machine, key))
    if method := special_method(container, "__contains__"):
        return number_of(truth(machine, machine.call(method, container, key)))
    if is_array(container) and not (is_ragged(container) and container.detail.ndim == 1):
        return number_of(
            truth(machine, machine.call(np.any, operate(machine, np.equal, container, key)))
        )
    if (
        isinstance(container, range | Range)
        and container.step == 1
        and coordinates_of(key)
        and is_number(key)
    ):
        start, stop = (
            x if isinstance(x, Node) else constant(x) for x in (container.start, container.stop)
        )
        return number_of(both(negation(less(node_of(key), start)), less(node_of(key), stop)))
    items = items_of(machine, container)
    if items.is_fixed and (found := find_in_table(items.values, known(key))):
        return number_of(negation(less(found, ZERO)))
    return number_of(any_of(both(guard, matches(machine, x, key)) for guard, x in items.entries))


def _is_sequence(value: Value) -> bool:
    return isinstance(value, tuple | str | bytes | range | Range) or is_a(
        value, list, deque, Ragged
    )


def get_item(machine: Machine, container: Value, key: Value) -> Value:
    if is_a(container, dict):
        return _value_at(machine, container, key)
    is_index = is_number(key) or isinstance(key, Enum)
    are_sequences = all(isinstance(x, tuple | str) or is_a(x, list) for x in options_of(container))
    if isinstance(container, OneOf) and is_index and are_sequences:
        return _item_at(machine, items_of(machine, container), key)
    container = known(machine.decide(container))
    if isinstance(container, View):
        return array_item(machine, container, key)
    if is_a(container, *MAPPINGS):
        return _value_at(machine, container, key)
    if getattr(container, "host", None) is np.r_ and isinstance(key, tuple):
        return machine.call(np.hstack, key)
    if method := special_method(container, "__getitem__"):
        return machine.call(method, container, key)
    if isinstance(container, Symbol):
        raise Unsupported("a subscript of a number")
    if not _is_sequence(container):
        if not (
            container is None or is_number(container) or isinstance(container, EnumType | type)
        ):
            raise Unsupported(f"a subscript of {described(container)}")
        return attempt(machine, lambda real: container[real], fixed(machine, key))
    key = machine.decide(key)
    if (
        isinstance(container, str | bytes | range)
        and is_concrete(key)
        and not isinstance(key, View)
    ):
        return attempt(machine, container.__getitem__, fixed(machine, key))
    if isinstance(key, slice):
        return _slice_of(machine, container, key)
    if is_ragged(container) and isinstance(key, tuple | View | Ref):
        tensor = tensor_of(machine, container)
        return array_item(machine, result_of(machine, tensor.data, tensor.dtype), key)
    return _item_at(machine, items_of(machine, container), key)


def _item_at(machine: Machine, items: Items, key: Value) -> Value:
    index = checked_index(machine, key, items.length)
    if not items.values:
        machine.throw(IndexError("index out of range"))
    return items.at(index)


def _value_at(machine: Machine, mapping: Value, key: Value) -> Value:
    value = entry(machine, known(machine.read(mapping)), key)
    is_missing = is_option(value, MISSING)
    if is_a(mapping, Counter):
        return where(is_missing, 0, without(value, MISSING))
    if is_a(mapping, defaultdict) and mapping.detail:

        def created() -> Value:
            set_item(
                machine, mapping, key, made := machine.call(machine.host.value(mapping.detail))
            )
            return made

        return machine.branch(is_missing, created, lambda: without(value, MISSING))
    machine.throw_if(is_missing, KeyError())
    return without(value, MISSING)


def _slice_of(machine: Machine, container: Value, key: slice) -> Value:
    items, kind = items_of(machine, container), getattr(container, "type", tuple)
    if items.is_fixed and not is_symbolic_slice(machine, key):
        items = Items.of(items.values[fixed(machine, key)])
    elif (key.start, key.stop, fixed(machine, key.step)) == (None, None, -1):
        items = Items.filtered(items.entries[::-1])
    elif key != slice(None):
        start, count = slice_span(machine, key, items.length)
        places = range(min(count.high, len(items.values)))
        items = Items.of((items.at(offset(start, n)) for n in places), count)
    if not isinstance(container, tuple | Ref):
        raise Unsupported(f"a slice of {described(container)} that changes")
    return (
        machine.new(Ragged, items, container.detail)
        if isinstance(container, Ref) and kind is Ragged
        else sequence_of(machine, kind, items)
    )


def _changeable(machine: Machine, container: Value) -> Value:
    """The container on this path. One that is unknown could be any other, so it is refused."""
    if isinstance(container := machine.decide(container), Unknown):
        raise container.why
    return container


def set_item(machine: Machine, container: Value, key: Value, value: Value) -> None:
    container = _changeable(machine, container)
    if isinstance(container, View):
        set_array_item(machine, container, key, value)
    elif method := special_method(container, "__setitem__"):
        machine.call(method, container, key, value)
    elif is_ragged(container) and container.detail.ndim == 1 and is_number(key):
        items, number = (
            known(machine.read(container)),
            machine.call(container.detail.dtype.type, value),
        )
        machine.write(container, items.replaced(checked_index(machine, key, items.length), number))
    elif not is_a(container, list, deque, *MAPPINGS):
        if is_ragged(container):
            raise Unsupported("this assignment into an array whose length changes")
        if container is None or isinstance(container, tuple | str):
            machine.throw(TypeError("it cannot be changed"))
        raise Unsupported(f"an assignment into {described(container)}")
    elif isinstance(contents := machine.read(container), Unknown):
        machine.write(container, contents)
    elif isinstance(contents, dict):
        machine.write(container, with_entry(machine, contents, key, value))
    elif isinstance(key := machine.decide(key), slice):
        values, new = [*contents.packed.values], items_of(machine, value)
        if not (contents.is_fixed and new.is_fixed):
            raise Unsupported("an assignment to a slice of a list whose length changes")
        attempt(machine, values.__setitem__, fixed(machine, key), new.values)
        machine.write(container, Items.of(values))
    else:
        index = checked_index(machine, key, contents.length)
        machine.write(container, contents.replaced(index, value))


def delete_item(machine: Machine, container: Value, key: Value) -> None:
    container = _changeable(machine, container)
    if not is_a(container, list, deque, set, *MAPPINGS):
        raise Unsupported(f"`del` in {described(container)}")
    if isinstance(contents := machine.read(container), Unknown):
        machine.write(container, contents)
    elif isinstance(contents, dict):
        machine.throw_if(is_option(entry(machine, contents, key), MISSING), KeyError())
        entries = with_entry(machine, contents, key, MISSING)
        if isinstance(entries, dict):
            entries = {k: x for k, x in entries.items() if x is not MISSING}
        machine.write(container, entries)
    elif isinstance(key := machine.decide(key), slice):
        set_item(machine, container, key, ())
    else:
        machine.write(container, contents.removed(checked_index(machine, key, contents.length)))


def _store(machine: Machine, ref: Ref, items: Items, drops_first: bool) -> None:
    if ref.type is deque and ref.detail:
        is_full = less(constant(ref.detail), items.length)
        if drops_first:
            values = items.packed.values
            moved = (
                where(is_full, b, a) for a, b in zip(values, values[1:] + values[-1:], strict=True)
            )
            items = Items.of(moved, items.length)
        items = Items.of(items.packed.values, minimum(items.length, constant(ref.detail)))
    machine.write(ref, in_set_order(machine, items) if ref.type is set else items)


def in_set_order(machine: Machine, items: Items) -> Items:
    """Python's order of a set follows its items' hashes, which only known items have."""
    if items.is_fixed and all(is_concrete(x) and not isinstance(x, Ref) for x in items.values):
        return Items.of(set(items.values))
    return items


def append(machine: Machine, container: Value, value: Value) -> None:
    items = machine.read(ref := _changeable(machine, container))
    if isinstance(items, Unknown):
        machine.write(ref, items)
    else:
        _store(machine, ref, items.appended(value), drops_first=True)


def insert(machine: Machine, container: Value, index: Value, value: Value) -> None:
    items = machine.read(ref := _changeable(machine, container))
    if isinstance(items, Unknown):
        machine.write(ref, items)
        return
    place = whole_number(machine, index)
    place = select(less(place, ZERO), maximum(arithmetic.add(place, items.length), ZERO), place)
    place = place if place is ZERO else minimum(place, items.length)
    _store(machine, ref, items.inserted(place, value), drops_first=False)


def refill(machine: Machine, container: Value, source: Value = ()) -> None:
    """With no source, this is `clear`."""
    ref = _changeable(machine, container)
    machine.write(ref, {} if is_a(ref, *MAPPINGS) else items_of(machine, source))


def shallow_copy(machine: Machine, container: Value) -> Value:
    ref = machine.decide(container)
    return machine.new(ref.type, machine.read(ref), ref.detail)


def index_of(machine: Machine, container: Value, key: Value) -> Value:
    place = find(machine, items_of(machine, container), key)
    machine.throw_if(less(place, ZERO), ValueError("it is not in the list"))
    return number_of(place)
