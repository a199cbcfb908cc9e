"""Calls a real function that has no side effects, when all its arguments are known."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, KeysView, ValuesView
from itertools import islice
from typing import Any

import numpy as np

from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.buffers import elements_of, new_array
from walker_tui.compiler.symbolic.contents import Items
from walker_tui.compiler.symbolic.host import MAPPINGS, PLAIN, SEQUENCES, detail_of
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import Symbol
from walker_tui.compiler.symbolic.values import (
    OTHER_KEYS,
    Method,
    OneOf,
    Ragged,
    Ref,
    Transient,
    Unknown,
    Value,
    View,
    tuple_like,
)

LONGEST_ITERATOR = 100_000


class NotConcrete(Exception):
    def __init__(self, value: Value) -> None:
        self.value = value


class Exchange:
    """Makes real copies of values, and values of results. An object that comes back is itself."""

    def __init__(self, machine: Machine, decides: bool = False) -> None:
        """With `decides`, a symbol with few values is taken case by case."""
        self._machine, self._decides = machine, decides
        self._sent: dict[int, tuple[Any, Value]] = {}

    def real(self, value: Value) -> Any:
        if type(value) in PLAIN:
            return value
        if isinstance(value, Symbol | OneOf) and self._decides:
            return self.real(self._machine.concrete(value))
        if isinstance(value, tuple):
            return tuple_like(value, [*map(self.real, value)])
        if isinstance(value, slice):
            return slice(*map(self.real, (value.start, value.stop, value.step)))
        if isinstance(value, Ref | View):
            copy = self._array(value) if isinstance(value, View) else self._container(value)
            self._sent[id(copy)] = copy, value
            return copy
        is_interpreted = type(value) is type(_call) and value.__module__ != "numpy"
        if isinstance(value, Symbol | OneOf | Unknown | Method | Transient) or is_interpreted:
            raise NotConcrete(value)
        return value

    def _array(self, view: View) -> Any:
        data = elements_of(self._machine, view)
        if isinstance(data, Unknown):
            raise NotConcrete(data)
        if data.dtype == object:
            reals = np.fromiter(map(self.real, data.flat), object, data.size)
            data = reals.astype(view.dtype).reshape(data.shape)
        data = data.copy()
        data.flags.writeable = False
        return data

    def _container(self, ref: Ref) -> Any:
        if ref.type not in (*SEQUENCES, *MAPPINGS):
            raise NotConcrete(ref)
        contents = self._machine.read(ref)
        if isinstance(contents, dict):
            if OTHER_KEYS in contents:
                raise NotConcrete(ref)
            copy = ref.type(ref.detail) if ref.detail else ref.type()
            dict.update(copy, {self.real(key): self.real(each) for key, each in contents.items()})
            return copy if ref.type is dict or ref.detail else ref.type(dict(dict.items(copy)))
        if isinstance(contents, Unknown):
            raise NotConcrete(contents)
        length = self.real(Symbol(contents.length, int)) if not contents.is_fixed else None
        items = map(self.real, contents.packed.values[:length])
        return deque(items, ref.detail) if ref.type is deque else ref.type(items)

    def value(self, real: Any) -> Value:
        machine = self._machine
        if type(real) in PLAIN:
            return real
        if id(real) in self._sent:
            return self._sent[id(real)][1]
        if isinstance(real, tuple):
            return tuple_like(real, [*map(self.value, real)])
        if isinstance(real, np.ndarray):
            return self._view(real)
        if type(real) in MAPPINGS:
            items = {key: self.value(each) for key, each in real.items()}
            return machine.new(type(real), items, detail_of(real))
        if type(real) in SEQUENCES:
            return machine.new(type(real), Items.of(map(self.value, real)), detail_of(real))
        if isinstance(real, Iterator | KeysView | ValuesView):
            if len(values := [*islice(real, LONGEST_ITERATOR + 1)]) > LONGEST_ITERATOR:
                raise Unsupported(f"an iterator of more than {LONGEST_ITERATOR:,} items")
            return self.value(values)
        return real

    def _view(self, real: Any) -> View:
        data = np.fromiter(map(self.value, real.flat), object) if real.dtype == object else real
        view = new_array(self._machine, data.copy(), real.dtype, real.shape)
        for copy, source in self._sent.values():
            if isinstance(source, View) and np.may_share_memory(copy, real):
                self._machine.aliases.setdefault(view.buffer, set()).add(source.buffer)
                self._machine.aliases.setdefault(source.buffer, set()).add(view.buffer)
        return view


def _call(machine: Machine, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return function(*args, **kwargs)
    except Unsupported:
        raise
    except Exception as error:
        if "read-only" in str(error):  # NumPy has no class of error for writing to our copy
            raise Unsupported(f"`{function.__name__}` changing an array in place") from error
        machine.throw(error)


def attempt(machine: Machine, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """On real arguments. What it raises is raised in the interpreted code."""
    return _call(machine, function, args, kwargs)


def call_native(
    machine: Machine, function: Any, args: Any, kwargs: Any, decides: bool = False
) -> Value:
    """Raises `NotConcrete` if an argument is not known."""
    exchange = Exchange(machine, decides)
    reals = [*map(exchange.real, args)], {key: exchange.real(each) for key, each in kwargs.items()}
    return exchange.value(_call(machine, function, *reals))


def fixed(machine: Machine, value: Value) -> Any:
    """A real object, for what the compiler itself has to know, such as a shape or an axis."""
    try:
        return Exchange(machine, decides=True).real(value)
    except NotConcrete as error:
        if isinstance(error.value, Unknown):
            raise error.value.why from error
        raise Unsupported(f"{described(error.value)} in this place") from error


def python_type(value: Value) -> Any:
    """What `type` would say. Not for a `OneOf`."""
    if isinstance(value, View) or (isinstance(value, Ref) and value.type is Ragged):
        return np.ndarray
    if isinstance(value, Unknown):
        if not value.is_text:
            raise value.why
        return str
    return value.type if isinstance(value, Symbol | Ref) else type(value)


def described(value: Value) -> str:
    if isinstance(value, OneOf):
        return "a value whose type changes"
    kind = python_type(value)
    return f"a `{kind.__name__}`" + (" that changes" if isinstance(value, Symbol) else "")
