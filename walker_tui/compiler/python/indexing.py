"""Subscripts of arrays, and the checks on an index or a slice that lists share."""

from dataclasses import replace
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.compiler.graph import arithmetic
from walker_tui.compiler.graph.logic import (
    either,
    equal,
    less,
    maximum,
    minimum,
    negation,
    select,
    within,
)
from walker_tui.compiler.graph.nodes import ZERO, Node, constant
from walker_tui.compiler.python.arrays import (
    Tensor,
    converted,
    each_of,
    is_ragged,
    known,
    result_of,
    tensor_of,
)
from walker_tui.compiler.python.native import attempt, fixed, python_type
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.buffers import elements_of, new_array, write_elements
from walker_tui.compiler.symbolic.contents import Items
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import Symbol, node_of, number_of
from walker_tui.compiler.symbolic.values import (
    Ragged,
    Ref,
    Unknown,
    Value,
    View,
    as_number,
    where,
)


def whole_number(machine: Machine, value: Value) -> Node:
    value = machine.decide(value)
    if isinstance(value, View) and not value.places.shape:
        value = known(elements_of(machine, value))[()]
    if isinstance(value, Unknown):
        value = as_number(value, int)
    if not issubclass(kind := python_type(value), int | np.integer):
        machine.throw(TypeError(f"a {kind.__name__} is no whole number"))
    return (
        arithmetic.converted(value.node, "int") if type(value) is Symbol else constant(int(value))
    )


def _from_start(index: Node, length: Node) -> Node:
    return select(less(index, ZERO), arithmetic.add(index, length), index)


def checked_index(machine: Machine, value: Value, length: Node) -> Node:
    """It counts from the start."""
    index = _from_start(whole_number(machine, value), length)
    is_outside = either(less(index, ZERO), negation(less(index, length)))
    machine.throw_if(is_outside, IndexError("index out of range"))
    return index


def slice_span(machine: Machine, key: slice, length: Node) -> tuple[Node, Node]:
    """The start and the count of a slice with a step of 1."""
    if fixed(machine, key.step) not in (None, 1):
        raise Unsupported("a slice that changes and has a step")
    start, stop = (
        default if machine.decide(end) is None else whole_number(machine, end)
        for end, default in ((key.start, ZERO), (key.stop, length))
    )
    count = _difference(stop, start)
    if count.is_constant and not start.is_constant and length.is_constant and count.value > 0:
        # A moving window. To let it be cut short would multiply the code that follows.
        fits = within(start, 0, length.value - count.value)
        machine.fault_if(negation(fits), "takes a slice that passes an end")
        return start, count
    first, last = (maximum(minimum(_from_start(x, length), length), ZERO) for x in (start, stop))
    exact = maximum(arithmetic.subtract(last, first), ZERO)
    if start.is_constant and start.value < 0 and key.stop is None:
        return first, minimum(exact, constant(-start.value))
    if (stop.is_constant and stop.value < 0) or not 0 <= count.high < exact.high:
        return first, exact
    machine.fault_if(less(constant(count.high), exact), "takes a slice that wraps around")
    return first, minimum(exact, constant(count.high))


def _difference(a: Node, b: Node, depth: int = 2) -> Node:
    """Taken inside selections, so that `t + 1 - max(0, t - 9)` is seen to be at most 10."""
    if (direct := arithmetic.subtract(a, b)).is_constant:
        return direct
    if b.op == "select" and depth:
        return select(b.args[0], *(_difference(a, each, depth - 1) for each in b.args[1:]))
    if a.op == "select" and depth:
        return select(a.args[0], *(_difference(each, b, depth - 1) for each in a.args[1:]))
    return direct


def is_symbolic_slice(machine: Machine, key: slice) -> bool:
    return any(type(machine.decide(each)) in (Symbol, Unknown) for each in (key.start, key.stop))


def _keys(machine: Machine, key: Value) -> list[Any]:
    """Each is a slice, None, an ellipsis, a node, or a `Tensor` with at least one axis."""
    keys: list[Any] = []
    for each in map(
        machine.decide, key if isinstance(key := machine.decide(key), tuple) else [key]
    ):
        if each is None or each is ... or isinstance(each, slice):
            keys.append(each)
        elif (
            isinstance(each, View | Ref | tuple | range)
            and (x := tensor_of(machine, each)).data.shape
        ):
            keys.append(x if x.data.size else Tensor(x.data.astype(int), np.dtype(int)))
        else:
            keys.append(whole_number(machine, each))
    return keys


def _axes_used(key: Any) -> int:
    if isinstance(key, Tensor) and key.dtype == bool:
        return key.data.ndim
    return 0 if key is None or key is ... else 1


def _selected(machine: Machine, view: View, keys: list[Any]) -> View:
    """A symbolic index is taken as 0, and what it adds goes into the shift."""
    places, reals, axis = view.places, [], 0
    spare = places.ndim - sum(map(_axes_used, keys))
    if spare < 0:
        machine.throw(IndexError("too many indices for an array"))
    for key in keys:
        start, count, real = None, 1, key.data if isinstance(key, Tensor) else key
        if isinstance(key, Node) and key.is_constant:
            real = key.value
        elif isinstance(key, Node):
            start, real = checked_index(machine, Symbol(key, int), constant(places.shape[axis])), 0
        elif isinstance(key, slice) and is_symbolic_slice(machine, key):
            start, length = slice_span(machine, key, constant(places.shape[axis]))
            real = slice(count := machine.concrete(number_of(length)))
        elif isinstance(key, slice):
            real = fixed(machine, key)
        if start and count:
            stride = places.strides[axis] // places.itemsize
            view = _shifted(view, start, stride, max(0, places.shape[axis] - count))
        reals.append(real)
        axis += spare if key is ... else _axes_used(key)
    ending = () if any(each is ... for each in keys) else (...,)  # which keeps one element a view
    return View(
        view.buffer,
        attempt(machine, places.__getitem__, (*reals, *ending)),
        view.shift,
        view.shifts,
    )


def _shifted(view: View, start: Node, stride: int, last: int) -> View:
    starts = range(max(0, min(start.low, last)), max(0, min(last, start.high)) + 1)
    shift = arithmetic.add(view.shift or ZERO, arithmetic.multiply(start, constant(stride)))
    shifts = np.unique(np.add.outer(view.shifts, np.array(starts) * stride))
    return replace(view, shift=shift, shifts=tuple(shifts.tolist()))


def _is_symbolic(key: Any) -> bool:
    return isinstance(key, Tensor) and not key.is_concrete


def _one_by_one(keys: list[Any]) -> tuple[tuple[int, ...], list[list[Any]]]:
    """For arrays of symbolic indices: their common shape, and the keys for each place in it."""
    count = 1 + max(number for number, key in enumerate(keys) if isinstance(key, Tensor))
    if not all(
        isinstance(x, Node) or (isinstance(x, Tensor) and x.dtype.kind in "iu")
        for x in keys[:count]
    ):
        raise Unsupported("an array of indices that changes, after a slice or beside a mask")
    columns = [x.data if isinstance(x, Tensor) else np.array(Symbol(x, int)) for x in keys[:count]]
    rows = each_of(lambda *indices: [*map(node_of, indices), *keys[count:]], *columns)
    return rows.shape, [*rows.flat]


def _masked(machine: Machine, view: View, keys: list[Any]) -> list[tuple[Node, View]] | None:
    """For a symbolic mask: each part of the array, with the condition that selects it."""
    if not (_is_symbolic(mask := keys[0]) and mask.dtype == bool):
        return None
    if mask.data.shape != view.places.shape[: mask.data.ndim]:
        machine.throw(IndexError("the mask does not have the array's shape"))
    return [
        (node_of(mask.data[place]), _selected(machine, view, [*map(constant, place), *keys[1:]]))
        for place in np.ndindex(mask.data.shape)
    ]


def _scalar_or_copy(machine: Machine, view: View) -> Value:
    data = known(elements_of(machine, view))
    return new_array(machine, data, view.dtype) if data.shape else data[()]


def array_item(machine: Machine, view: View, key: Value) -> Value:
    keys = _keys(machine, key)
    if keys and (parts := _masked(machine, view, keys)):
        rows = Items.filtered((guard, _scalar_or_copy(machine, part)) for guard, part in parts)
        return machine.new(Ragged, rows, np.zeros((0, *parts[0][1].places.shape), view.dtype))
    if any(map(_is_symbolic, keys)):
        shape, each = _one_by_one(keys)
        found = tuple(_scalar_or_copy(machine, _selected(machine, view, own)) for own in each)
        data = tensor_of(machine, found).data
        return result_of(machine, data.reshape(shape + data.shape[1:]), view.dtype)
    part = _selected(machine, view, keys)
    is_view = part.places.shape and not any(isinstance(each, Tensor) for each in keys)
    return part if is_view else _scalar_or_copy(machine, part)


def set_array_item(machine: Machine, view: View, key: Value, value: Value) -> None:
    keys = _keys(machine, key)
    if keys and (parts := _masked(machine, view, keys)):
        _set_masked(machine, parts, value)
    elif any(map(_is_symbolic, keys)):
        shape, each = _one_by_one(keys)
        views = [_selected(machine, view, own) for own in each]
        data = _fitted(machine, value, view.dtype, shape + views[0].places.shape)
        for place, part in zip(np.ndindex(shape), views, strict=True):
            write_elements(machine, part, data[(*place, ...)])
    else:
        assign(machine, _selected(machine, view, keys), value)


def assign(machine: Machine, view: View, value: Value) -> None:
    if isinstance(value, Unknown):
        write_elements(machine, view, value)
    else:
        write_elements(machine, view, _fitted(machine, value, view.dtype, view.places.shape))


def _fitted(machine: Machine, value: Value, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
    if dtype.hasobject and not shape:
        return np.fromiter([value], object).reshape(())
    data = converted(tensor_of(machine, value), dtype)
    while data.ndim > len(shape) and len(data) == 1:
        data = data[0, ...]
    fitted: Array = attempt(machine, np.broadcast_to, data, shape)
    return fitted


def _set_masked(machine: Machine, parts: list[tuple[Node, View]], value: Value) -> None:
    view, taken = parts[0][1], ZERO
    if is_ragged(value):
        rows = known(machine.read(value))
    elif len(shape := tensor_of(machine, value).data.shape) > view.places.ndim and shape[0] != 1:
        rows = Items.of(array_item(machine, value, row) for row in range(shape[0]))
    else:
        rows = None
    for guard, part in parts:
        own = value if rows is None else rows.at(taken) if rows.values else 0
        new = _fitted(machine, own, view.dtype, view.places.shape)
        old = known(elements_of(machine, part))
        write_elements(machine, part, each_of(lambda a, b: where(guard, a, b), new, old))  # noqa: B023
        taken = arithmetic.add(taken, arithmetic.converted(guard, "int"))
    if rows is not None:
        machine.throw_if(negation(equal(taken, rows.length)), ValueError("the counts differ"))
