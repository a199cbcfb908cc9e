"""Reads and writes the elements of a `View`."""

from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.compiler.graph.logic import is_case, lookup, offset
from walker_tui.compiler.symbolic.contents import LARGEST_ARRAY, objects, too_large
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import KINDS, Symbol, number_of
from walker_tui.compiler.symbolic.values import OneOf, Unknown, View, choose, where

FEW_SHIFTS = 16  # with more, the whole buffer is one table


def settled(data: Array, dtype: np.dtype[Any]) -> Array:
    """In its own dtype, unless an element is symbolic."""
    if data.dtype != object or dtype.hasobject:
        return data
    return data if {Symbol, OneOf, Unknown} & {*map(type, data.flat)} else data.astype(dtype)


def new_array(
    machine: Machine, data: Array | Unknown, dtype: np.dtype[Any], shape: Any = None
) -> View:
    """Its elements must have the dtype already."""
    if not isinstance(data, Unknown):
        shape, data = data.shape if shape is None else shape, settled(data.ravel(), dtype)
    places = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    return View(machine.new(np.ndarray, data, dtype), places)


def elements_of(machine: Machine, view: View) -> Array | Unknown:
    buffer = machine.read(view.buffer)
    if isinstance(buffer, Unknown):
        return buffer
    places, shift = view.places.ravel(), view.shift
    if shift is None:
        return settled(buffer[places], view.dtype).reshape(view.places.shape)
    if places.size > LARGEST_ARRAY:
        return Unknown(machine.located(too_large(places.size)))
    if buffer.dtype.type in KINDS and len(view.shifts) > FEW_SHIFTS:
        nodes = (lookup(offset(shift, place), buffer) for place in places.tolist())
        values = (number_of(node, buffer.dtype.type) for node in nodes)
    else:
        values = (choose(shift, {n: buffer[n + place] for n in view.shifts}) for place in places)
    data = np.fromiter(values, object, places.size)
    return settled(data, view.dtype).reshape(view.places.shape)


def write_elements(machine: Machine, view: View, data: Array | Unknown) -> None:
    """`data` has the view's shape and dtype."""
    buffer = machine.read(view.buffer)
    if isinstance(data, Unknown) or isinstance(buffer, Unknown):
        machine.write(view.buffer, buffer if isinstance(buffer, Unknown) else data)
        return
    places, data = view.places.ravel(), data.ravel()
    if view.shift is None and object not in (buffer.dtype, data.dtype):
        buffer = buffer.copy()
        buffer[places] = data
    elif buffer.size > LARGEST_ARRAY:
        buffer = Unknown(machine.located(too_large(buffer.size)))
    elif view.shift is None:
        buffer = objects(buffer)
        buffer[places] = objects(data)
    else:
        buffer = objects(buffer)
        for shift in view.shifts:
            is_there = is_case(view.shift, shift)
            for place, value in zip((places + shift).tolist(), data, strict=True):
                buffer[place] = where(is_there, value, buffer[place])
    machine.write(view.buffer, buffer)
