"""Finds a key that may be symbolic, in a list or in a dict."""

from collections.abc import Sequence

import numpy as np

from walker_tui.compiler.graph import arithmetic
from walker_tui.compiler.graph.logic import (
    all_of,
    both,
    is_case,
    less,
    lookup,
    maximum,
    offset,
    select,
    within,
)
from walker_tui.compiler.graph.nodes import FALSE, TRUE, ZERO, Node, constant
from walker_tui.compiler.python.arrays import (
    NeedsUnknown,
    known,
)
from walker_tui.compiler.python.iteration import other_pairs
from walker_tui.compiler.python.operators import matches
from walker_tui.compiler.symbolic.contents import Items, merged
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import KINDS, Symbol, is_number, node_of
from walker_tui.compiler.symbolic.values import (
    MISSING,
    OTHER_KEYS,
    OneOf,
    Unknown,
    Value,
    choose,
    is_option,
    where,
)

FEW_KEYS = 8  # more whole-number keys than this are found through a table
LARGEST_KEY_TABLE = 2**20
NOWHERE = constant(-1)


def is_concrete(key: Value) -> bool:
    return (
        all(map(is_concrete, key))
        if isinstance(key, tuple)
        else not isinstance(key, Symbol | OneOf | Unknown)
    )


def coordinates_of(key: Value) -> list[Node] | None:
    """Of a whole number, or of a tuple of those."""
    parts = key if isinstance(key, tuple) else (key,)
    is_whole = all(is_number(each) and node_of(each).kind == "int" for each in parts)
    return [*map(node_of, parts)] if is_whole and parts else None


def find_in_table(keys: Sequence[Value], key: Value) -> Node | None:
    coordinates, kind = coordinates_of(key), tuple if isinstance(key, tuple) else (int, np.integer)
    if len(keys) <= FEW_KEYS or not coordinates or not all(isinstance(x, kind) for x in keys):
        return None
    rows = [each if isinstance(each, tuple) else (each,) for each in keys]
    if any(
        len(row) != len(coordinates) or any(KINDS.get(type(x)) != "int" for x in row)
        for row in rows
    ):
        return None
    points = np.array(rows, np.int64)
    lows, sizes = points.min(0), np.ptp(points, axis=0) + 1
    if np.prod(sizes, dtype=float) > LARGEST_KEY_TABLE:
        return None
    table, place, conditions = np.full(sizes, -1), ZERO, []
    table[tuple((points - lows)[::-1].T)] = np.arange(len(keys))[::-1]  # the first of equals wins
    for each, low, size in zip(coordinates, lows.tolist(), sizes.tolist(), strict=True):
        conditions.append(within(each, low, low + size - 1))
        place = arithmetic.add(arithmetic.multiply(place, constant(size)), offset(each, -low))
    is_in_order = (table.ravel() == np.arange(table.size)).all()
    return select(
        all_of(conditions), place if is_in_order else lookup(place, table.ravel()), NOWHERE
    )


def find(machine: Machine, items: Items, key: Value) -> Node:
    """The index of the first item that equals the key, or -1."""
    if items.is_fixed and (found := find_in_table(items.values, known(key))):
        return found
    candidates, place = [], ZERO
    for guard, value in items.entries:
        candidates.append((both(guard, matches(machine, value, key)), place))
        if candidates[-1][0] is TRUE:
            break
        place = arithmetic.add(place, arithmetic.converted(guard if items.guards else TRUE, "int"))
    found = NOWHERE
    for is_it, place in reversed(candidates):
        found = select(is_it, place, found)
    return found


Entries = dict[Value, Value]  # a dict's contents


def _fixed_entries(entries: Entries) -> Entries:
    return (
        {k: x for k, x in entries.items() if k is not OTHER_KEYS}
        if OTHER_KEYS in entries
        else entries
    )


def _place_among(machine: Machine, pairs: Items, key: Value) -> Node:
    return find(machine, Items.of((pair[0] for pair in pairs.values), pairs.length), key)


def entry(machine: Machine, entries: Entries, key: Value) -> Value:
    """`MISSING` if there is none."""
    pairs, entries = other_pairs(machine, entries), _fixed_entries(entries)
    if is_concrete(key):
        value = entries.get(key, MISSING)
    elif isinstance(key, OneOf) and all(map(is_concrete, key.options)):
        value = choose(key.tag, {n: entries.get(x, MISSING) for n, x in enumerate(key.options)})
    else:
        place = find(machine, Items.of(entries), key)
        found = choose(place, dict(enumerate(entries.values()))) if entries else MISSING
        value = where(less(place, ZERO), MISSING, found)
    if not pairs.values:
        return value
    place = _place_among(machine, pairs, key)
    return where(less(place, ZERO), value, pairs.at(place)[1])


def with_entry(machine: Machine, entries: Entries, key: Value, value: Value) -> Entries | Unknown:
    """A value of `MISSING` removes the key."""
    held = entries.get(OTHER_KEYS)
    if unknown := next((each for each in (key, held) if isinstance(each, Unknown)), None):
        return unknown
    key, fixed = machine.decide(key), _fixed_entries(entries)
    if is_concrete(key) and (key in fixed or held is None):
        return entries | {key: value}
    place = find(machine, Items.of(fixed), key)
    entries = entries | {
        k: where(is_case(place, n), value, x) for n, (k, x) in enumerate(fixed.items())
    }
    is_other = less(place, ZERO)
    is_table = len(fixed) > 1 and all(is_option(x, MISSING) is FALSE for x in fixed.values())
    if is_table and held is None and place is not NOWHERE:
        machine.fault_if(is_other, "adds a key that changes to a dict of fixed keys")
        return entries
    try:
        pairs = other_pairs(machine, entries)
    except NeedsUnknown as need:
        return need.value
    place = _place_among(machine, pairs, key)
    if value is MISSING:
        changed = pairs.removed(place)
    else:
        cases = {
            1: pairs.appended((key, value)).packed,
            0: pairs.replaced(maximum(place, ZERO), (key, value)) if pairs.values else pairs,
        }
        changed = merged(less(place, ZERO), cases)
    return entries | {OTHER_KEYS: machine.new(list, merged(is_other, {1: changed, 0: pairs}))}
