"""The env's real objects as values. Interpreting never changes them."""

import copyreg
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Container, Mapping
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.contents import LARGEST_ARRAY, Contents, Items, objects
from walker_tui.compiler.symbolic.numbers import KINDS
from walker_tui.compiler.symbolic.values import (
    Method,
    Ref,
    Unknown,
    Value,
    View,
    as_number,
    tuple_like,
)

SEQUENCES, MAPPINGS = (list, deque, set), (dict, OrderedDict, defaultdict, Counter)
PLAIN = {*KINDS, str, bytes, type(None)}
# By an object's id: the keys, attributes or places that hold no fixed value, or None for all.
Varying = Mapping[int, set[Any] | None]
HEAP_TYPE = 1 << 9  # in `__flags__`: a class that is not built in
IMMUTABLE_TYPE = 1 << 8


def has_only_attributes(kind: type) -> bool:
    """Whether an instance keeps all its state where Python code can see it."""
    if issubclass(kind, type | Enum | BaseException):
        return False
    bases = (each for each in kind.__mro__[:-1] if each.__module__ != "typing")
    is_python = all(x.__flags__ & (HEAP_TYPE | IMMUTABLE_TYPE) == HEAP_TYPE for x in bases)
    return kind is types.SimpleNamespace or (is_python and kind is not object)


def attributes_of(instance: Any) -> dict[str, Any]:
    names = copyreg._slotnames(type(instance))  # type: ignore[attr-defined]
    slots = {name: getattr(instance, name) for name in names if hasattr(instance, name)}
    return slots | getattr(instance, "__dict__", {})


def detail_of(container: Any) -> Any:
    return getattr(container, "maxlen", None) or getattr(container, "default_factory", None)


class Host:
    """`stand_in` gives what replaces a source of random numbers, and any other object itself."""

    def __init__(self, stand_in: Callable[[Any], Any], varying: Varying, why: Unsupported) -> None:
        """What is `varying` is unknown, for that reason."""
        self._stand_in, self._varying, self._unknown = stand_in, varying, Unknown(why)
        self._values: dict[int, tuple[Any, Value]] = {}  # by id, with the object to keep that valid
        self._buffers: dict[int, tuple[Ref, Array]] = {}
        self._contents: dict[Ref, Contents] = {}
        self.names: dict[Ref, str] = {}  # for messages
        # Where a source of random numbers was found: a container or an object, and a key or a name.
        self.random_sources: dict[tuple[int, Any], tuple[Any, Any]] = {}

    def known(self, real: Any) -> Value:
        """Its value if it has been given one, and else None."""
        return self._values.get(id(real), (None, None))[1]

    def member(self, holder: Any, name: str, real: Any) -> Value:
        """As `value`, for what was found under a name."""
        if self._stand_in(real) is not real:
            self.random_sources[id(holder), name] = holder, name
        if isinstance(value := self.value(real), Ref | View):
            self.names.setdefault(value if isinstance(value, Ref) else value.buffer, name)
        return value

    def value(self, real: Any) -> Value:
        if type(real) in PLAIN:
            return real
        if id(real) not in self._values:
            self._values[id(real)] = real, self._new_value(real)
        return self._values[id(real)][1]

    def _new_value(self, real: Any) -> Value:
        if (stand_in := self._stand_in(real)) is not real:
            return self.value(stand_in)
        if isinstance(real, tuple):
            return tuple_like(real, [*map(self.value, real)])
        if type(real) is np.ndarray:
            return self._view(real)
        if isinstance(real, types.MethodType):
            return Method(real.__func__, self.value(real.__self__))
        if type(real) in (*SEQUENCES, *MAPPINGS):
            return Ref(type(real), real, 0, detail_of(real))
        is_object = has_only_attributes(type(real)) and not isinstance(real, partial)
        return Ref(type(real), real, 0) if is_object else real

    def _view(self, array: Array) -> View:
        """Two arrays that share memory get one buffer."""
        base = array.base if isinstance(array.base, np.ndarray) else array
        if base.dtype != array.dtype or not base.flags.forc or not array.size:
            base = array if array.flags.forc else array.copy()
        if id(base) not in self._buffers:
            self._buffers[id(base)] = Ref(np.ndarray, base, 0, base.dtype), np.arange(base.size)
        buffer, numbers = self._buffers[id(base)]
        if not (array.size and np.may_share_memory(base, array)):
            return View(buffer, numbers[: array.size].reshape(array.shape), serial=0)
        start = (array.ctypes.data - base.ctypes.data) // array.itemsize * numbers.itemsize
        strides = [each // array.itemsize * numbers.itemsize for each in array.strides]
        return View(
            buffer, np.ndarray(array.shape, numbers.dtype, numbers, start, strides), serial=0
        )

    def contents(self, ref: Ref) -> Contents:
        """As they were when first asked for."""
        if ref not in self._contents:
            contents, keys = self._read(ref.host), self._varying.get(id(ref.host), ())
            self._contents[ref] = self._without(contents, keys) if keys != () else contents
        return self._contents[ref]

    def has_read_any(self, ids: Container[int]) -> bool:
        return any(id(ref.host) in ids for ref in self._contents)

    def _without(self, contents: Contents, keys: Any) -> Contents:
        if keys is None or (isinstance(contents, np.ndarray) and contents.size > LARGEST_ARRAY):
            return self._unknown
        if isinstance(contents, dict):
            return contents | dict.fromkeys(keys, self._unknown)
        if isinstance(contents, Items):
            return Items.of(
                self._unknown if n in keys else x for n, x in enumerate(contents.values)
            )
        kind, contents = contents.dtype.type, objects(contents)
        contents[[*keys]] = as_number(self._unknown, kind) if kind in KINDS else self._unknown
        return contents

    def _item(self, holder: Any, key: Any, real: Any) -> Value:
        if type(real) not in (*PLAIN, tuple, list, dict) and self._stand_in(real) is not real:
            self.random_sources[id(holder), key] = holder, key
        return self.value(real)

    def _read(self, real: Any) -> Contents:
        if isinstance(real, np.ndarray):
            flat = real.ravel("K").copy()
            return np.fromiter(map(self.value, flat), object) if flat.dtype == object else flat
        if isinstance(real, SEQUENCES):
            return Items.of(self._item(real, place, each) for place, each in enumerate(real))
        if isinstance(real, dict):
            return {self.value(key): self._item(real, key, each) for key, each in real.items()}
        return {name: self.member(real, name, each) for name, each in attributes_of(real).items()}
