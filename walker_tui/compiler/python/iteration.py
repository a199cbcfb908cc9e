"""The items of anything iterable, and the truth of any value."""

from collections.abc import Callable, Iterable
from enum import EnumType
from functools import partial
from typing import cast

from walker_tui.compiler.graph import arithmetic
from walker_tui.compiler.graph.logic import equal, less, maximum, negation, offset, select_among
from walker_tui.compiler.graph.nodes import (
    TRUE,
    ZERO,
    Node,
    constant,
    operations_so_far,
    unknown,
)
from walker_tui.compiler.python.arrays import NeedsUnknown, known, tensor_of
from walker_tui.compiler.python.indexing import array_item
from walker_tui.compiler.python.native import described
from walker_tui.compiler.refusal import TooLarge, Unsupported
from walker_tui.compiler.symbolic.contents import Items, merged
from walker_tui.compiler.symbolic.host import MAPPINGS, SEQUENCES
from walker_tui.compiler.symbolic.loops import repeat
from walker_tui.compiler.symbolic.machine import Label, Machine
from walker_tui.compiler.symbolic.numbers import is_number, node_of, number_of
from walker_tui.compiler.symbolic.values import (
    MISSING,
    OTHER_KEYS,
    Generator,
    OneOf,
    Ragged,
    Range,
    Ref,
    Transient,
    Unknown,
    Value,
    View,
    is_option,
    options_of,
    without,
)

LONGEST_UNROLLED_RANGE = 64  # whose length changes
LONGEST_RANGE = 1_000_000
# A `for` becomes a loop in the kernel if the rest would take more operations.
UNROLLED_OPERATIONS = 3000

Body = Callable[[Value], object]


def is_a(value: Value, *kinds: type) -> bool:
    """Whether it is a `Ref` to one of these on every path."""
    return all(isinstance(each, Ref) and each.type in kinds for each in options_of(value))


def special_method(value: Value, name: str) -> Value:
    """One that the class of an interpreted object defines, or None."""
    if not isinstance(value, Ref) or is_a(value, *SEQUENCES, *MAPPINGS):
        return None
    return next((vars(x)[name] for x in value.type.__mro__[:-1] if name in vars(x)), None)


def truth(machine: Machine, value: Value) -> Node:
    if is_number(value):
        return arithmetic.converted(node_of(value), "bool")
    try:
        return node_of(machine.deciding(_truth, value))
    except NeedsUnknown as need:
        return unknown(need.value.why, "bool")


def _truth(machine: Machine, value: Value) -> Value:
    if is_a(known(value), *SEQUENCES, *MAPPINGS):
        return number_of(less(ZERO, length_of(machine, value)))
    if isinstance(value, OneOf):
        return number_of(truth(machine, machine.decide(value)))
    if isinstance(value, View) or is_a(value, Ragged):
        if (data := tensor_of(machine, value).data).size != 1:
            machine.throw(ValueError("the truth of an array is ambiguous"))
        return number_of(truth(machine, data.flat[0]))
    if method := special_method(value, "__bool__") or special_method(value, "__len__"):
        return number_of(truth(machine, machine.call(method, value)))
    return number_of(less(ZERO, length_of(machine, value))) if type(value) is Range else bool(value)


def length_of(machine: Machine, value: Value) -> Node:
    if isinstance(value, OneOf) and is_a(value, *SEQUENCES):
        lengths = (length_of(machine, each) for each in value.options)
        return select_among(value.tag, dict(enumerate(lengths)))
    value = machine.decide(value)
    if isinstance(value, View) and value.places.shape:
        return constant(len(value.places))
    if isinstance(value, Range):
        steps = offset(
            arithmetic.subtract(value.stop, value.start), value.step - value.step // abs(value.step)
        )
        return maximum(arithmetic.floor_divide(steps, constant(value.step)), ZERO)
    if isinstance(value, tuple | str | bytes | range | frozenset | EnumType):
        return constant(len(value))
    if method := special_method(value, "__len__"):
        return node_of(known(machine.call(method, value)))
    if not is_a(known(value), *SEQUENCES, *MAPPINGS, Ragged):
        if not (is_number(value) or value is None or isinstance(value, View | Ref | Transient)):
            raise Unsupported(f"the length of {described(value)}")
        machine.throw(TypeError("it has no length"))
    return items_of(machine, value).length


def items_of(machine: Machine, value: Value) -> Items:
    if is_a(value, *SEQUENCES, Ragged):
        return cast(Items, known(machine.read(value)))
    if is_a(value, *MAPPINGS):
        pairs = pairs_of(machine, value)
        return Items(tuple(key for key, _ in pairs.values), pairs.length, pairs.guards)
    if isinstance(value, OneOf) and all(
        isinstance(x, View | tuple | str) or is_a(x, list) for x in value.options
    ):
        cases = {n: items_of(machine, each) for n, each in enumerate(value.options)}
        return cast(Items, known(merged(value.tag, cases)))
    value = known(machine.decide(value))
    if isinstance(value, View) and value.places.ndim == 1:
        return Items.of(tensor_of(machine, value).data)
    if isinstance(value, View) and value.places.ndim:
        return Items.of(array_item(machine, value, row) for row in range(len(value.places)))
    if isinstance(value, Range):
        if (length := length_of(machine, value)).high > LONGEST_UNROLLED_RANGE:
            raise Unsupported("a list made from a range that has no bound")
        return Items.of(
            (number_of(offset(value.start, n * value.step)) for n in range(length.high)), length
        )
    if isinstance(value, tuple | str | bytes | range | frozenset | EnumType):
        if len(value) > LONGEST_RANGE:
            raise TooLarge(f"a range of {len(value):,} numbers")
        return Items.of(value)
    if isinstance(value, Generator):
        return collected(machine, partial(iterate, machine, value))
    if method := special_method(value, "__iter__"):
        return items_of(machine, machine.call(method, value))
    if is_number(value) or value is None or isinstance(value, View):
        machine.throw(TypeError("it is not iterable"))
    raise Unsupported(f"a loop over {described(value)}")


def collected(machine: Machine, run: Callable[[Body], object]) -> Items:
    """The values that `run` hands to its argument."""
    ref = machine.new(list, Items.of(()))

    def append(value: Value) -> None:
        if not isinstance(items := machine.read(ref), Unknown):
            machine.write(ref, items.appended(value))

    run(append)
    items: Items = known(machine.read(ref))
    machine.free(ref)
    return items


def iterate(machine: Machine, value: Value, body: Body, may_roll: bool = False) -> None:
    """Calls the body with each item. With `may_roll`, a long loop is not unrolled."""
    if isinstance(value, Generator):
        if machine.read(value.state)["used"] is not False:
            raise Unsupported("an iterator that is used twice")
        machine.write(value.state, {"used": True})
        value.run(body)
    elif isinstance(value, range) and may_roll:
        _over_range(machine, value, body)
    elif isinstance(value, Range) and length_of(machine, value).high > LONGEST_UNROLLED_RANGE:
        _rolled(machine, value, body)
    else:
        try:
            held = value if is_a(value, list) else machine.deciding(_as_list, value)
            items = items_of(machine, held)
        except NeedsUnknown as need:
            raise need.value.why from None
        machine.join(partial(_over_items, machine, held, items, body, may_roll))


def other_pairs(machine: Machine, entries: dict[Value, Value]) -> Items:
    """The pairs of a dict whose keys were symbolic when they were added."""
    held = known(entries.get(OTHER_KEYS, MISSING))
    lists = (Items.of(()) if each is MISSING else machine.read(each) for each in options_of(held))
    items: Items = known(
        merged(held.tag if isinstance(held, OneOf) else ZERO, dict(enumerate(lists)))
    )
    return items.packed


def pairs_of(machine: Machine, mapping: Value) -> Items:
    entries = known(machine.read(mapping))
    pairs = Items.filtered(
        (negation(is_option(each, MISSING)), (key, without(each, MISSING)))
        for key, each in entries.items()
        if key is not OTHER_KEYS
    )
    return pairs.joined(other_pairs(machine, entries)) if OTHER_KEYS in entries else pairs


def _as_list(machine: Machine, value: Value) -> Ref:
    return machine.new(list, items_of(machine, value))


def _over_items(
    machine: Machine, source: Value, items: Items, body: Body, may_roll: bool, end: Label
) -> None:
    """Python reads a list as it goes, so the body may change what is still to come."""
    number, first = 0, items
    while number < len(items.values):
        machine.count_work()
        before = operations_so_far()
        if items.guards:
            machine.branch(items.guards[number], partial(body, items.values[number]))
        else:
            is_past = negation(less(constant(number), items.length))
            machine.branch(is_past, partial(machine.jump, end))
            body(items.values[number])
        number += 1
        if isinstance(source, Ref) and (items := machine.read(source)) is not first:
            if isinstance(items, Unknown) or first.guards:
                raise Unsupported("a list that changes while a loop goes through it")
            items, may_roll = items.packed, False
        if may_roll and not items.guards and _is_too_long(len(items.values) - number, before):
            if _are_rolled(
                machine,
                Range(constant(number), items.length, 1),
                partial(_with_item, machine, source, items, body),
            ):
                return
            may_roll = False


def _with_item(machine: Machine, source: Value, items: Items, body: Body, number: Value) -> None:
    before = machine.read(source) if isinstance(source, Ref) else None
    body(items.at(node_of(number)))
    if isinstance(source, Ref) and machine.read(source) is not before:
        raise Unsupported("a list that changes while a loop goes through it")


def _over_range(machine: Machine, numbers: range, body: Body) -> None:
    may_roll = True
    for done, number in enumerate(numbers, 1):
        machine.count_work()
        before = operations_so_far()
        body(number)
        if may_roll and _is_too_long(len(rest := numbers[done:]), before):
            if _are_rolled(
                machine, Range(constant(rest.start), constant(rest.stop), rest.step), body
            ):
                return
            may_roll = False


def _is_too_long(passes_left: int, before_last_pass: int) -> bool:
    return (
        passes_left > 2
        and passes_left * (operations_so_far() - before_last_pass) > UNROLLED_OPERATIONS
    )


def _are_rolled(machine: Machine, numbers: Range, body: Body) -> bool:
    """False if the body needs to know which pass it is in. Then nothing has been done."""
    mark = machine.mark()
    try:
        _rolled(machine, numbers, body, may_lose=False)
    except TooLarge:
        raise
    except Unsupported:
        machine.rewind(mark)
        return False
    return True


def _rolled(machine: Machine, numbers: Range, body: Body, may_lose: bool = True) -> None:
    if why := numbers.start.unknown or numbers.stop.unknown:
        raise why
    counter = machine.new(dict, {"next": number_of(numbers.start)})

    def one_pass(end: Label) -> None:
        number = node_of(machine.read(counter)["next"])
        ends = (number, numbers.stop) if numbers.step > 0 else (numbers.stop, number)
        machine.branch(less(*ends), lambda: None, partial(machine.jump, end))
        machine.write(counter, {"next": number_of(offset(number, numbers.step))})
        body(number_of(number))

    machine.join(lambda end: repeat(machine, partial(one_pass, end), may_lose))


def unpacked(machine: Machine, value: Value, count: int) -> Iterable[Value]:
    """For an assignment to so many names."""
    if isinstance(value, Unknown):
        return [value] * count
    items = items_of(machine, value)
    problem = ValueError(f"there are not {count} values to unpack")
    machine.throw_if(
        TRUE if len(items.values) < count else negation(equal(items.length, constant(count))),
        problem,
    )
    return items.packed.values[:count]
