"""Calls of everything that is not interpreted from its own source."""

import builtins
import inspect
import operator
from collections import deque
from contextlib import suppress
from enum import EnumType
from functools import cache
from types import MethodDescriptorType
from typing import Any

import numpy as np

from walker_tui.compiler.prelude import collections, functions, ndarray, scipy_functions
from walker_tui.compiler.python import containers, numpy_functions
from walker_tui.compiler.python.arrays import NeedsUnknown, elementwise, is_array
from walker_tui.compiler.python.attributes import new_instance, new_named_tuple
from walker_tui.compiler.python.builtins import (
    DICT_PRIMITIVES,
    HANDLERS,
    LIST_PRIMITIVES,
    member_of_enum,
    scalar_of,
)
from walker_tui.compiler.python.iteration import is_a
from walker_tui.compiler.python.native import NotConcrete, call_native, described, python_type
from walker_tui.compiler.python.operators import identical, on_numbers, operate
from walker_tui.compiler.python.sources import package_of
from walker_tui.compiler.refusal import TooLarge, Unsupported
from walker_tui.compiler.symbolic.host import MAPPINGS, has_only_attributes
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import RULES, is_number, type_of
from walker_tui.compiler.symbolic.values import (
    Generator,
    Method,
    Transient,
    Unknown,
    Value,
    tuple_like,
)

PURE_PACKAGES = {"math", "numpy", "_operator", "itertools", "statistics", "_bisect", "collections"}
PURE_BUILTINS = {
    getattr(builtins, name)
    for name in [
        "all",
        "any",
        "bin",
        "bytes",
        "chr",
        "dict",
        "divmod",
        "format",
        "frozenset",
        "hex",
        "issubclass",
        "max",
        "min",
        "ord",
        "pow",
        "repr",
        "round",
        "sorted",
        "str",
        "sum",
    ]
}
MAKE_TEXT = (str, repr, format, bin, hex, np.array2string)
# NumPy's functions with these prefixes reach outside their arguments.
IMPURE_PREFIXES = (
    "save",
    "load",
    "fromfile",
    "genfromtxt",
    "memmap",
    "seterr",
    "set_",
    "put",
    "place",
)
LOGGING = ("logging", "warnings", "_warnings", "gymnasium.logger", "pprint", "loguru")
CLOCKS = {"time", "perf_counter", "monotonic", "process_time", "time_ns", "perf_counter_ns"}

SPECIAL = HANDLERS | numpy_functions.ALWAYS
SPECIAL[operator.is_] = identical
SPECIAL[operator.is_not] = lambda machine, a, b: machine.call(
    functions.negated, identical(machine, a, b)
)
SPECIAL[operator.contains] = containers.contains


def name_of(function: Any) -> str:
    module = getattr(function, "__module__", None)
    name = getattr(function, "__qualname__", None) or type(function).__name__
    return name if module in (None, "builtins") else f"{module.partition('.')[0]}.{name}"


def is_logging(function: Any) -> bool:
    module = f"{getattr(function, '__module__', '')}."
    return function is print or module.startswith(tuple(f"{name}." for name in LOGGING))


def is_pure(function: Any) -> bool:
    if isinstance(function, np.ufunc) or function in PURE_BUILTINS:
        return True
    module, name = str(getattr(function, "__module__", "")), getattr(function, "__name__", "")
    is_impure = module.startswith("numpy.random") or name.startswith(IMPURE_PREFIXES)
    return package_of(function) in PURE_PACKAGES and not is_impure


def call_library(machine: Machine, function: Any, args: Any, kwargs: dict[str, Value]) -> Value:
    if function in SPECIAL:
        return _handled(machine, SPECIAL[function], function, args, kwargs)
    if function in collections.ALWAYS:
        return machine.call(collections.ALWAYS[function], *args, **kwargs)
    if isinstance(function, MethodDescriptorType):
        return call_method(machine, args[0], function.__name__, args[1:], kwargs)
    if isinstance(function, type) and (made := _construct(machine, function, args, kwargs)):
        return made[0]
    if package_of(function) == "time" and function.__name__ in CLOCKS:
        return machine.unknown("the time of day")
    if package_of(function) == "scipy" and function.__name__ in scipy_functions.PURE_METHODS:
        return _of_distribution(machine, function.__name__, args, kwargs)
    if not is_pure(function):
        raise Unsupported(f"a call of `{name_of(function)}`")
    if package_of(function) == "_operator" and function in RULES:
        return operate(machine, function, *args)
    if kwargs.get("out") is not None or function in ndarray.IN_PLACE:
        return machine.call(
            ndarray.IN_PLACE.get(function) or Method(ndarray.into_out, function), *args, **kwargs
        )
    with suppress(NotConcrete):
        return call_native(machine, function, args, kwargs)
    if function in MAKE_TEXT:
        return text_of(machine, function, args, kwargs)
    try:
        return _on_symbols(machine, function, args, kwargs)
    except Unsupported as why:
        # Unless it may have run the env's code, nothing is lost so far.
        if isinstance(why, TooLarge) or any(map(_runs_code, (*args, *kwargs.values()))):
            raise
        return Unknown(machine.located(why))


def _of_distribution(machine: Machine, method: str, args: Any, kwargs: Any) -> Value:
    distribution = getattr(args[0], "host", None)
    name = getattr(distribution, "name", type(distribution).__name__)
    with suppress(NotConcrete):
        return call_native(machine, getattr(distribution, method), args[1:], kwargs)
    if written := scipy_functions.DISTRIBUTIONS.get((name, method)):
        return machine.call(written, *args[1:], **kwargs)
    return machine.unknown(f"SciPy's `{name}.{method}` of numbers that change")


def _runs_code(value: Value) -> bool:
    return isinstance(value, Generator | Method | Transient) or inspect.isfunction(value)


def _handled(machine: Machine, handler: Any, function: Any, args: Any, kwargs: Any) -> Value:
    if not _accepts(handler, len(args), tuple(kwargs)):
        raise Unsupported(f"`{name_of(function)}` with these arguments")
    return handler(machine, *args, **kwargs)


@cache
def _accepts(handler: Any, count: int, names: tuple[str, ...]) -> bool:
    try:
        inspect.signature(handler).bind(*[None] * (1 + count), **dict.fromkeys(names))
    except TypeError:
        return False
    return True


def text_of(machine: Machine, function: Any, args: Any, kwargs: Any) -> Value:
    """Text is usually only printed, so symbols are not taken case by case to make it."""
    if all(isinstance(x, str) for each in args for x in getattr(each, "options", [each])):
        return call_native(machine, function, args, kwargs, decides=True)
    return machine.unknown("text that is made from a value that changes", is_text=True)


def _construct(machine: Machine, kind: type, args: Any, kwargs: Any) -> tuple[Value] | None:
    if issubclass(kind, BaseException):
        return (BaseException.__new__(kind, *(each for each in args if isinstance(each, str))),)
    if isinstance(kind, EnumType):
        return (member_of_enum(machine, kind, *args),)
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return (new_named_tuple(machine, kind, *args, **kwargs),)
    if has_only_attributes(kind) and not is_pure(kind):
        return (new_instance(machine, kind, *args, **kwargs),)
    return None


def _on_symbols(machine: Machine, function: Any, args: Any, kwargs: dict[str, Value]) -> Value:
    if function in numpy_functions.ON_SYMBOLS:
        return _handled(machine, numpy_functions.ON_SYMBOLS[function], function, args, kwargs)
    written = functions.FUNCTIONS.get(function) or ndarray.FUNCTIONS.get(function)
    if written and not (function in RULES and len(args) == 1 and is_number(args[0])):
        return machine.call(written, *args, **kwargs)
    if isinstance(function, np.ufunc):
        if function.__name__ in scipy_functions.UFUNCS:
            return machine.call(scipy_functions.UFUNCS[function.__name__], *args, **kwargs)
        if len(args) > function.nin:
            return machine.call(function, *args[:-1], out=args[-1], **kwargs)
        if kwargs:
            return machine.call(ndarray.in_dtype, function, *args, **kwargs)
        return elementwise(machine, function, *args)
    if function in RULES and not kwargs:
        return on_numbers(machine, function, *(scalar_of(machine, each) for each in args))
    try:
        return call_native(machine, function, args, kwargs, decides=True)
    except NotConcrete as error:
        if isinstance(error.value, Unknown):
            raise NeedsUnknown(error.value) from None
        raise Unsupported(f"`{name_of(function)}` of {described(error.value)}") from None
    except Unsupported:
        raise Unsupported(f"`{name_of(function)}` of numbers that change") from None


def call_method(machine: Machine, receiver: Value, name: str, args: Any, kwargs: Any) -> Value:
    """A method of a built-in type."""
    args = (receiver, *args)
    written: type | None
    if is_array(receiver) or (is_number(receiver) and issubclass(type_of(receiver), np.generic)):
        if method := vars(ndarray.Methods).get(name) or (
            name in ndarray.AS_FUNCTIONS and getattr(np, name)
        ):
            return machine.call(method, *args, **kwargs)
        primitives, written = {}, None
    elif is_a(receiver, *MAPPINGS):
        primitives, written = DICT_PRIMITIVES, collections.DictMethods
    elif is_a(receiver, set):
        primitives, written = LIST_PRIMITIVES, collections.SetMethods
    elif is_a(receiver, list, deque) or isinstance(receiver, tuple):
        primitives, written = LIST_PRIMITIVES, collections.ListMethods
    else:
        primitives, written = {}, None
    if name == "_replace":
        return tuple_like(
            receiver, [kwargs.get(x, y) for x, y in zip(receiver._fields, receiver, strict=True)]
        )
    if name in primitives:
        return _handled(machine, primitives[name], getattr(list, name, dict.get), args, kwargs)
    if written and name in vars(written):
        return machine.call(vars(written)[name], *args, **kwargs)
    method = getattr(python_type(machine.decide(receiver)), name)
    if written or (is_array(receiver) and name in ndarray.CHANGING_METHODS):
        raise Unsupported(f"the method `{method.__qualname__}`")
    try:
        return call_native(machine, method, args, kwargs)
    except NotConcrete:
        if isinstance(receiver, str):
            return text_of(machine, method, args, kwargs)
        if isinstance(receiver, frozenset) and name in vars(collections.SetMethods):
            return machine.call(vars(collections.SetMethods)[name], *args, **kwargs)
        return machine.unknown(f"the method `{method.__qualname__}` of a value that changes")
