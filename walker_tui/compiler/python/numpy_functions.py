"""NumPy's functions on arrays of symbols. NumPy itself does most of the work, on object arrays."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from walker_tui.compiler.graph.logic import both, equal, negation
from walker_tui.compiler.graph.nodes import TRUE, ZERO
from walker_tui.compiler.python.arrays import (
    Tensor,
    converted,
    each_of,
    is_ragged,
    known,
    result_of,
    tensor_of,
)
from walker_tui.compiler.python.iteration import is_a, items_of
from walker_tui.compiler.python.native import attempt, fixed
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.buffers import new_array
from walker_tui.compiler.symbolic.contents import Items, objects
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import apply, cast, is_number, node_of
from walker_tui.compiler.symbolic.values import MISSING, Ragged, Value, View, where

Handler = Callable[..., Value]

# These give a view if they can.
RESHAPING = (
    *("reshape", "ravel", "transpose", "squeeze", "expand_dims", "swapaxes", "moveaxis"),
    *("flip", "fliplr", "flipud", "rot90", "diagonal", "broadcast_to", "atleast_1d", "atleast_2d"),
)
JOINING = ("concatenate", "stack", "hstack", "vstack", "dstack", "column_stack")
# With the parameters that are data. The others must be known.
COPYING = {
    **dict.fromkeys(("roll", "tile", "repeat", "pad", "delete", "diag", "triu", "tril"), (0,)),
    **{"append": (0, 1, "values"), "insert": (0, 2, "values")},
}
SUMMING = {
    **dict.fromkeys(("sum", "prod", "cumsum", "cumprod", "diff", "trace"), (0,)),
    **dict.fromkeys(("dot", "matmul", "inner", "outer", "vdot", "kron", "convolve"), (0, 1)),
}


def array(
    machine: Machine, object: Value, dtype: Value = None, *, copy: Value = True, ndmin: int = 0
) -> Value:
    dtype = None if dtype is None else np.dtype(fixed(machine, dtype))
    view = None if copy else machine.decide(object)
    if isinstance(view, View) and (dtype is None or dtype == view.dtype):
        return view
    if is_a(object, list, Ragged) and not (items := items_of(machine, object)).is_fixed:
        return _ragged(machine, items, dtype)
    tensor = tensor_of(machine, object)
    dtype = tensor.dtype if dtype is None or not dtype.itemsize else dtype
    data = converted(tensor, dtype)
    return new_array(machine, np.array(data, ndmin=ndmin), dtype)


def _ragged(machine: Machine, items: Items, dtype: np.dtype[Any] | None) -> Value:
    tensor = tensor_of(machine, items.values)
    dtype = tensor.dtype if dtype is None else dtype
    data = converted(tensor, dtype)
    rows = (result_of(machine, data[n, ...], dtype) for n in range(len(data)))
    return machine.new(
        Ragged,
        Items(tuple(rows), items.length, items.guards),
        np.zeros((0, *data.shape[1:]), dtype),
    )


def as_view(machine: Machine, value: Value) -> View:
    if isinstance(value := machine.decide(value), View):
        return value
    tensor = tensor_of(machine, value)
    return new_array(machine, converted(tensor, tensor.dtype), tensor.dtype)


def _reshaped(function: Any, machine: Machine, a: Value, /, *args: Value, **kwargs: Value) -> Value:
    view, known_kwargs = as_view(machine, a), {k: fixed(machine, x) for k, x in kwargs.items()}
    places = attempt(machine, function, view.places, *fixed(machine, args), **known_kwargs)
    result = View(view.buffer, places, view.shift, view.shifts)
    return result if np.may_share_memory(places, view.places) else array(machine, result)


def _on_objects(
    function: Any, data: Sequence[Any], machine: Machine, /, *args: Value, **kwargs: Value
) -> Value:
    """It runs twice: on examples for the result's dtype, and then on the symbols."""
    given: dict[Any, Any] = dict(enumerate(args)) | kwargs
    for key, value in given.items():
        if key not in data:
            given[key] = fixed(machine, value)
        elif function.__name__ in JOINING:
            items = items_of(machine, value)
            count = (
                items.length.value if items.is_fixed else fixed(machine, machine.call(len, value))
            )
            given[key] = [tensor_of(machine, each) for each in items.packed.values[:count]]
        else:
            given[key] = tensor_of(machine, value)

    def run(form: Callable[[Tensor], Any], unwanted: str = "") -> Any:
        own = {key: x for key, x in given.items() if key != unwanted}
        for key in own.keys() & data:
            own[key] = form(own[key]) if isinstance(own[key], Tensor) else [*map(form, own[key])]
        positional = [own.pop(number) for number in range(len(args))]
        return function(*positional, **own)

    dtype = np.asarray(attempt(machine, run, operator.attrgetter("example"))).dtype
    try:
        result = run(lambda tensor: objects(converted(tensor, dtype)), unwanted="dtype")
    except (TypeError, ValueError) as error:
        raise Unsupported(f"`numpy.{function.__name__}` with these arguments") from error
    return result_of(machine, result, dtype)


Entries = list[tuple[Any, Value]]  # each number, with the condition under which it is there


def _folded(function: Any, entries: Entries) -> Value:
    def step(so_far: Value, entry: tuple[Any, Value]) -> Value:
        return where(entry[0], apply(function, so_far, entry[1]), so_far)

    if function in (np.logical_or, np.logical_and):
        return reduce(step, entries, np.bool_(function is np.logical_and))
    if function is np.add:
        return reduce(step, entries, 0)
    # Any number that is there will do to start with.
    start = reduce(lambda a, entry: where(entry[0], entry[1], a), entries[::-1], entries[-1][1])
    return reduce(step, entries[entries[0][0] is TRUE :], start)


def _place_of_best(is_better: Any, entries: Entries) -> Value:
    if is_better is operator.gt and all(
        g is TRUE and node_of(x).kind == "bool" for g, x in entries
    ):
        first_places = {node_of(x): n for n, (_, x) in reversed([*enumerate(entries)])}
        return reduce(
            lambda rest, x: where(x, first_places[x], rest),
            sorted(first_places, key=lambda x: -first_places[x]),
            0,
        )
    best, place, count, has_none = entries[0][1], 0, 0, TRUE
    for guard, number in entries:
        wins = both(guard, node_of(where(has_none, True, apply(is_better, number, best))))
        best, place = where(wins, number, best), where(wins, count, place)
        count, has_none = (
            where(guard, apply(operator.add, count, 1), count),
            both(has_none, negation(guard)),
        )
    return place


def _reduced(
    function: Any,
    fold: Callable[[Entries], Value],
    machine: Machine,
    a: Value,
    axis: Value = None,
    *,
    keepdims: bool = False,
) -> Value:
    axis = fixed(machine, axis)
    if is_a(a, list, Ragged) and not (items := items_of(machine, a)).is_fixed and not keepdims:
        tensor = tensor_of(machine, items.values)
        if tensor.data.ndim == 1:
            if function not in (np.any, np.all, np.sum):
                machine.throw_if(equal(items.length, ZERO), ValueError("the array is empty"))
            dtype = np.asarray(function(tensor.example)).dtype
            numbers = converted(tensor, dtype) if function is np.sum else tensor.data
            return cast(
                fold([(x[0], n) for x, n in zip(items.entries, numbers, strict=True)]), dtype.type
            )
    if function is np.sum:
        return _on_objects(np.sum, (0,), machine, a, axis, keepdims=keepdims)
    tensor = tensor_of(machine, a)
    example = np.asarray(attempt(machine, function, tensor.example, axis, keepdims=keepdims))
    if tensor.is_concrete:
        return result_of(machine, example, example.dtype)
    axes = tuple(range(tensor.data.ndim)) if axis is None else np.atleast_1d(axis).tolist()
    rows = np.moveaxis(tensor.data, axes, range(-len(axes), 0)).reshape(example.size, -1)
    results = np.fromiter((fold([(TRUE, x) for x in row]) for row in rows), object)
    return result_of(machine, results.reshape(example.shape), example.dtype)


def _sum(machine: Machine, a: Value, axis: Value = None, **options: Value) -> Value:
    if "dtype" in options:
        a = array(machine, a, options.pop("dtype"))
    return _reduced(np.sum, partial(_folded, np.add), machine, a, axis, **options)


def _argwhere(machine: Machine, a: Value) -> Value:
    data = converted(tensor_of(machine, a), np.dtype(bool))
    rows = (
        (node_of(data[place]), new_array(machine, np.array(place), np.dtype(int)))
        for place in np.ndindex(data.shape)
    )
    return machine.new(Ragged, Items.filtered(rows), np.zeros((0, data.ndim), int))


def _nonzero(machine: Machine, a: Value) -> Value:
    data = converted(tensor_of(machine, a), np.dtype(bool))
    guards = [*map(node_of, data.flat)]
    return tuple(
        machine.new(Ragged, Items.filtered(zip(guards, axis.flat, strict=True)), np.zeros(0, int))
        for axis in np.indices(data.shape)
    )


def _where(machine: Machine, condition: Value, x: Value = MISSING, y: Value = MISSING) -> Value:
    if x is MISSING:
        return _nonzero(machine, condition)
    tensors = [tensor_of(machine, each) for each in (condition, x, y)]
    dtype = attempt(machine, np.where, *(each.example for each in tensors)).dtype
    arrays = map(converted, tensors, (np.dtype(bool), dtype, dtype))
    return new_array(machine, each_of(lambda c, a, b: where(node_of(c), a, b), *arrays), dtype)


def _example_of(machine: Machine, a: Value) -> Any:
    if isinstance(a, View):
        return np.broadcast_to(np.ones((), a.dtype), a.places.shape)
    return tensor_of(machine, a).example


def _by_shape(function: Any, machine: Machine, a: Value, /, *args: Value, **kwargs: Value) -> Value:
    """For a function that reads only the shape and the dtype."""
    if is_ragged(a) and function in (np.shape, np.size, np.ndim):
        rest = a.detail.shape[1:]
        shape = (machine.call(len, a), *rest)
        size = apply(operator.mul, shape[0], int(np.prod(rest)))
        return {np.shape: shape, np.size: size, np.ndim: len(shape)}[function]
    known_kwargs = {key: fixed(machine, each) for key, each in kwargs.items()}
    result = attempt(
        machine, function, _example_of(machine, a), *fixed(machine, args), **known_kwargs
    )
    return new_array(machine, result, result.dtype) if isinstance(result, np.ndarray) else result


def _is_scalar(machine: Machine, value: Value) -> bool:
    return is_number(value := known(machine.decide(value))) or bool(np.isscalar(value))


# These are used even if their arguments are known, because identity or speed matters.
ALWAYS: dict[Any, Handler] = {
    np.asarray: partial(array, copy=None),
    np.asanyarray: partial(array, copy=None),
    np.isscalar: _is_scalar,
    np.empty: lambda machine, *args, **kwargs: machine.call(np.zeros, *args, **kwargs),
    np.empty_like: partial(_by_shape, np.zeros_like),
    **{x: partial(_by_shape, x) for x in (np.zeros_like, np.ones_like, np.shape, np.size, np.ndim)},
    **{getattr(np, name): partial(_reshaped, getattr(np, name)) for name in RESHAPING},
}
ON_SYMBOLS: dict[Any, Handler] = {
    **{getattr(np, name): partial(_on_objects, getattr(np, name), (0,)) for name in JOINING},
    **{
        getattr(np, n): partial(_on_objects, getattr(np, n), x)
        for n, x in (COPYING | SUMMING).items()
    },
    np.array: array,
    np.copy: array,
    np.ascontiguousarray: array,
    np.sum: _sum,
    np.where: _where,
    np.argwhere: _argwhere,
    np.nonzero: _nonzero,
    **{
        function: partial(_reduced, function, partial(fold, rule))
        for function, fold, rule in [
            (np.max, _folded, np.maximum),
            (np.amax, _folded, np.maximum),
            (np.min, _folded, np.minimum),
            (np.amin, _folded, np.minimum),
            (np.any, _folded, np.logical_or),
            (np.all, _folded, np.logical_and),
            (np.argmax, _place_of_best, operator.gt),
            (np.argmin, _place_of_best, operator.lt),
        ]
    },
}
