"""Reads and writes attributes, and makes instances."""

import dataclasses
import inspect
import types
from collections import deque
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from walker_tui.compiler.python.arrays import NeedsUnknown, is_array, is_ragged, tensor_of
from walker_tui.compiler.python.iteration import is_a, special_method
from walker_tui.compiler.python.native import described, python_type
from walker_tui.compiler.python.sources import is_prelude
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.host import MAPPINGS, SEQUENCES
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import is_number, type_of
from walker_tui.compiler.symbolic.values import (
    MISSING,
    Method,
    Ref,
    Unknown,
    Value,
    View,
    is_option,
    tuple_like,
    without,
)

ARRAY_PROPERTIES = {
    "shape": np.shape,
    "size": np.size,
    "ndim": np.ndim,
    "T": np.transpose,
    "flat": np.ravel,
}
# What an attribute of anything else may be, unless it is a function.
VALUE_TYPES = (
    str,
    bytes,
    int,
    float,
    range,
    slice,
    frozenset,
    np.generic,
    np.dtype,
    np.iinfo,
    np.finfo,
    np.ufunc,
    BaseException,
    type(None),
)


class Super(NamedTuple):
    after: type
    instance: Value


def _in_classes(classes: Any, name: str) -> tuple[Any, Any]:
    """The class that has the attribute, and the attribute."""
    return next(((x, vars(x)[name]) for x in classes if name in vars(x)), (None, MISSING))


def _bound(machine: Machine, owner: type, name: str, instance: Value, kind: type) -> Value:
    member = vars(owner)[name]
    if isinstance(member, property):
        return machine.call(member.fget, instance)
    if isinstance(member, staticmethod | classmethod):
        return (
            member.__func__ if isinstance(member, staticmethod) else Method(member.__func__, kind)
        )
    if isinstance(member, cached_property):
        set_attribute(machine, instance, name, value := machine.call(member.func, instance))
        return value
    if inspect.isroutine(member):
        return Method(member, instance)
    if hasattr(type(member), "__get__"):
        raise Unsupported(f"the descriptor `{owner.__name__}.{name}`")
    return machine.host.member(owner, name, member)


def get_attribute(machine: Machine, value: Value, name: str) -> Value:
    if is_array(value):
        return _of_array(machine, value, name)
    if is_a(value, *SEQUENCES) or is_a(value, *MAPPINGS):
        if name == "maxlen" and is_a(value, deque):
            return machine.decide(value).detail
        if not hasattr(
            kind := python_type(value.options[0] if hasattr(value, "tag") else value), name
        ):
            machine.throw(AttributeError(f"a {kind.__name__} has no `{name}`"))
        return Method(name, value)
    value = machine.decide(value)
    if isinstance(value, Unknown):
        return value
    if isinstance(value, Super):
        kind = value.instance if isinstance(value.instance, type) else python_type(value.instance)
        owner, _ = _in_classes(kind.__mro__[kind.__mro__.index(value.after) + 1 :], name)
        if owner is None:
            machine.throw(AttributeError(f"no base class has `{name}`"))
        return _bound(machine, owner, name, value.instance, kind)
    if isinstance(value, Ref):
        return _of_object(machine, value, name)
    if is_number(value) and issubclass(type_of(value), np.generic):
        return _of_array(machine, value, name)
    if isinstance(value, tuple) and name in getattr(value, "_fields", ()):
        return value[value._fields.index(name)]  # type: ignore[attr-defined]
    return _of_constant(machine, value, name)


def _of_array(machine: Machine, value: Value, name: str) -> Value:
    if name in ARRAY_PROPERTIES:
        return machine.call(ARRAY_PROPERTIES[name], value)
    if name == "dtype":
        if isinstance(value, View) or is_ragged(value):
            return value.dtype if isinstance(value, View) else value.detail.dtype
        return tensor_of(machine, value).dtype
    if not hasattr(np.ndarray if is_array(value) else type_of(value), name):
        machine.throw(AttributeError(f"an array has no `{name}`"))
    if not callable(getattr(np.ndarray, name, None)):
        raise Unsupported(f"an array's `{name}`")
    return Method(name, value)


def _of_object(machine: Machine, ref: Ref, name: str) -> Value:
    if name == "__class__":
        return ref.type
    owner, member = _in_classes(ref.type.__mro__, name)
    if isinstance(member, property):
        return _bound(machine, owner, name, ref, ref.type)
    if name == "__dict__":
        raise Unsupported("an object's `__dict__`")

    def elsewhere() -> Value:
        if owner and not isinstance(member, types.MemberDescriptorType):
            return _bound(machine, owner, name, ref, ref.type)
        if fallback := special_method(ref, "__getattr__"):
            return machine.call(fallback, ref, name)
        if is_prelude(ref.type):
            raise Unsupported(f"the random generator's `{name}`")
        return machine.throw(AttributeError(f"{ref.type.__name__} has no `{name}`"))

    if isinstance(attributes := machine.read(ref), Unknown):
        raise NeedsUnknown(attributes)
    own = attributes.get(name, MISSING)
    return machine.branch(is_option(own, MISSING), elsewhere, lambda: without(own, MISSING))


def _of_constant(machine: Machine, value: Value, name: str) -> Value:
    kind, is_namespace = python_type(value), isinstance(value, type | types.ModuleType)
    owner, member = _in_classes(kind.__mro__, name)
    is_written = isinstance(member, property | types.FunctionType) and name != "_replace"
    if isinstance(value, tuple | Enum) and is_written:
        return _bound(machine, owner, name, value, kind)
    is_value = is_number(value) or isinstance(value, (*VALUE_TYPES, tuple, Enum))
    if not (is_namespace or is_value or (inspect.isroutine(value) and name.startswith("__"))):
        raise Unsupported(f"`{name}` of {described(value)}")
    if not is_namespace and callable(member):
        return Method(name, value)
    try:
        found = getattr(kind(0) if is_number(value) and name != "real" else value, name)
    except AttributeError as error:
        machine.throw(error)
    holder = _in_classes(value.__mro__, name)[0] or value if isinstance(value, type) else value
    return machine.host.member(holder, name, found)


def set_attribute(machine: Machine, target: Value, name: str, value: Value) -> None:
    target = machine.decide(target)
    if isinstance(target, Unknown):
        raise target.why
    if isinstance(target, type | types.ModuleType):
        raise Unsupported(f"`{target.__name__}.{name}`, which all copies of the env would change")
    if target is None:
        machine.throw(AttributeError(f"None has no `{name}`"))
    if not isinstance(target, Ref) or is_a(target, *SEQUENCES, *MAPPINGS):
        raise Unsupported(f"an assignment to `{name}` of {described(target)}")
    _, member = _in_classes(target.type.__mro__, name)
    custom = special_method(target, "__setattr__")
    if isinstance(custom, types.FunctionType):
        machine.call(custom, target, name, value)
    elif isinstance(member, property):
        machine.call(member.fset, target, value)
    else:
        store_attribute(machine, target, name, value)


def store_attribute(machine: Machine, target: Ref, name: str, value: Value) -> None:
    attributes = machine.read(target)
    machine.write(
        target, attributes if isinstance(attributes, Unknown) else attributes | {name: value}
    )


def _arguments(machine: Machine, kind: Any, args: Any, kwargs: Any) -> dict[str, Value]:
    try:
        return dict(inspect.signature(kind).bind(*args, **kwargs).arguments)
    except TypeError as error:
        machine.throw(error)


def new_named_tuple(machine: Machine, kind: Any, *args: Value, **kwargs: Value) -> Value:
    given = {k: machine.host.value(x) for k, x in kind._field_defaults.items()}
    given |= _arguments(machine, kind, args, kwargs)
    return tuple_like(kind, [given[name] for name in kind._fields])


def new_instance(machine: Machine, kind: Any, /, *args: Value, **kwargs: Value) -> Value:
    if kind is types.SimpleNamespace:
        return machine.new(kind, kwargs)
    if kind.__new__ is not object.__new__:
        raise Unsupported(f"`{kind.__name__}`, which has its own `__new__`")
    instance, init = machine.new(kind, {}), kind.__init__
    if dataclasses.is_dataclass(kind) and init.__code__.co_filename.startswith("<"):
        given = _arguments(machine, kind, args, kwargs)
        for field in dataclasses.fields(kind):
            if field.name not in given and callable(field.default_factory):
                given[field.name] = machine.call(field.default_factory)
            elif field.name not in given and field.default is not dataclasses.MISSING:
                given[field.name] = machine.host.value(field.default)
        machine.write(instance, given)
        init, args, kwargs = getattr(kind, "__post_init__", object.__init__), (), {}
    if init is not object.__init__:
        machine.call(init, instance, *args, **kwargs)
    return instance
