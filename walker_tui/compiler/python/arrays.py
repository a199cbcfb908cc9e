"""Anything that NumPy takes for an array, as elements with a dtype, and ufuncs on those."""

import operator
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from walker_tui.arrays import Array
from walker_tui.compiler.graph.nodes import constant
from walker_tui.compiler.python.native import attempt, described
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.buffers import elements_of, new_array, settled
from walker_tui.compiler.symbolic.contents import LARGEST_ARRAY, objects, too_large
from walker_tui.compiler.symbolic.machine import Machine, Undecided
from walker_tui.compiler.symbolic.numbers import (
    KINDS,
    RULES,
    Symbol,
    apply,
    is_number,
    type_of,
)
from walker_tui.compiler.symbolic.values import (
    OneOf,
    Ragged,
    Ref,
    Unknown,
    Value,
    View,
    as_number,
    choose,
    options_of,
)


class NeedsUnknown(Exception):
    """An operation without side effects has met an unknown operand, which becomes its result."""

    def __init__(self, value: Unknown) -> None:
        self.value = value


class Tensor(NamedTuple):
    data: Array  # of `dtype`, or of objects if any element is symbolic
    dtype: np.dtype[Any]
    is_weak: bool = False  # a Python number, which takes on the other operand's precision

    @property
    def is_concrete(self) -> bool:
        return self.data.dtype != object

    @property
    def example(self) -> Any:
        """What NumPy can be shown, to learn a result's shape and dtype."""
        example = self.data if self.is_concrete else np.ones(self.data.shape, self.dtype)
        return example.item() if self.is_weak else example


def is_array(value: Value) -> bool:
    return all(
        isinstance(each, View) or (isinstance(each, Ref) and each.type is Ragged)
        for each in options_of(value)
    )


def is_ragged(value: Value) -> bool:
    return isinstance(value, Ref) and value.type is Ragged


def known(value: Value) -> Value:
    if isinstance(value, Unknown):
        raise NeedsUnknown(value)
    return value


def _single(value: Value) -> Array:
    data = np.empty((), object)
    data[()] = value
    return data


def tensor_of(machine: Machine, value: Value) -> Tensor:
    if isinstance(value, View):
        return Tensor(known(elements_of(machine, value)), value.dtype)
    if is_number(value):
        kind = type_of(value)
        data = _single(value) if type(value) is Symbol else np.array(value)
        return Tensor(data, np.dtype(kind), kind in (bool, int, float))
    if isinstance(value, OneOf):
        return _tensor_of_options(machine, value)
    if isinstance(value, Ref) and value.type in (list, deque, Ragged):
        items = known(machine.read(value))
        length = (
            items.length.value if items.is_fixed else machine.concrete(Symbol(items.length, int))
        )
        return _stacked(
            machine, items.packed.values[:length], value.detail if is_ragged(value) else None
        )
    if isinstance(value, tuple):
        return _stacked(machine, value, None)
    machine.fault_if(constant(value is None), "puts None into an array")
    if isinstance(known(value), Ref):
        raise Unsupported(f"{described(value)} as an array")
    data = np.array(value)
    if data.dtype == object:
        raise Unsupported(f"{described(value)} as an array")
    return Tensor(data, data.dtype)


def _tensor_of_options(machine: Machine, value: OneOf) -> Tensor:
    if all(isinstance(each, str) for each in value.options):
        return Tensor(_single(value), np.array(value.options).dtype)
    try:
        return tensor_of(machine, machine.decide(value))
    except Undecided:
        if not all(
            isinstance(x, View | tuple) or getattr(x, "type", 0) is list for x in value.options
        ):
            raise
        tensors = [tensor_of(machine, each) for each in value.options]
        if len({(each.data.shape, each.dtype) for each in tensors}) > 1:
            raise
    dtype = tensors[0].dtype
    columns = zip(*(converted(each, dtype).flat for each in tensors), strict=True)
    data = np.fromiter((choose(value.tag, dict(enumerate(each))) for each in columns), object)
    return Tensor(settled(data, dtype).reshape(tensors[0].data.shape), dtype)


def _stacked(machine: Machine, values: tuple[Value, ...], example: Array | None) -> Tensor:
    """`example` is an empty array, for when there are no values."""
    if not values:
        empty = np.zeros(0) if example is None else example
        return Tensor(empty, empty.dtype)
    if {*map(type, values)} <= KINDS.keys():
        return Tensor(data := np.array(values), data.dtype)
    rows = [
        tensor_of(machine, as_number(x, float) if isinstance(x, Unknown) else x) for x in values
    ]
    if len({each.data.shape for each in rows}) > 1:
        machine.throw(ValueError("the rows of an array differ in shape"))
    dtype = np.result_type(*{each.dtype for each in rows})
    parts = [converted(each, dtype) for each in rows]
    is_concrete = all(each.dtype != object for each in parts)
    return Tensor(np.stack(parts if is_concrete else [*map(objects, parts)]), dtype)


def converted(tensor: Tensor, dtype: np.dtype[Any]) -> Array:
    if tensor.is_concrete:
        with np.errstate(all="ignore"):
            return tensor.data.astype(dtype, copy=False)
    if dtype == tensor.dtype or dtype.hasobject or dtype.kind == tensor.dtype.kind == "U":
        return (
            each_of(lambda x: as_number(x, dtype.type), tensor.data)
            if tensor.is_weak
            else tensor.data
        )
    if tensor.dtype.type not in KINDS or dtype.type not in KINDS:
        raise Unsupported(f"an array of {tensor.dtype} that changes, as {dtype}")
    return each_of(lambda number: as_number(number, dtype.type), tensor.data)


def each_of(function: Callable[..., Value], *arrays: Array) -> Array:
    """The function of each element, with broadcasting."""
    together = np.broadcast_arrays(*arrays)
    if (size := together[0].size) > LARGEST_ARRAY:
        raise too_large(size)
    results = map(function, *(each.flat for each in together))
    return np.fromiter(results, object, size).reshape(together[0].shape)


def result_of(machine: Machine, data: Any, dtype: np.dtype[Any]) -> Value:
    """As NumPy returns it: a scalar if it has no axes. Its elements are brought to the dtype."""
    data = data if isinstance(data, np.ndarray) else _single(data)
    if data.dtype == object and dtype.type in KINDS:
        data = each_of(lambda number: as_number(number, dtype.type), data)
    return new_array(machine, data, dtype) if data.shape else data[()]


def elementwise(machine: Machine, function: Any, *operands: Value) -> Value:
    """A ufunc, or the operator that stands for one."""
    tensors = [tensor_of(machine, each) for each in operands]
    example = np.asarray(attempt(machine, function, *(each.example for each in tensors)))
    if all(each.is_concrete for each in tensors):
        return result_of(machine, example, example.dtype)
    if all(each.dtype.type in KINDS for each in tensors):
        if function not in RULES:
            raise Unsupported(f"`numpy.{function.__name__}`")
        arrays = (_single(x.example) if x.is_weak and x.is_concrete else x.data for x in tensors)
        data = each_of(lambda *numbers: apply(function, *numbers), *arrays)
    else:
        compare = {np.equal: operator.eq, np.not_equal: operator.ne}.get(function, function)
        data = each_of(lambda *x: machine.call(compare, *x), *(each.data for each in tensors))
    return result_of(machine, data, example.dtype)
