"""An env's arguments as JSON, from which they come back as they were. Reading it runs no code.

What JSON has no form for is a mapping with one key, its tag: {"python/tuple": [1, 2]}.
"""

import base64
import json
import math
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from walker_tui.errors import InputError

MAX_STORED_BYTES = 4_000_000  # a checkpoint's header holds them, escaped once more
PLAIN_DTYPES = "biufcSU"  # the kinds that are nothing but their bytes


@dataclass(frozen=True)
class NotStored:
    """Stands for an argument that a checkpoint could not hold."""

    name: str


class Form(NamedTuple):
    kind: type
    parts: Callable[[Any], Any]  # simpler values, which are stored in their turn
    build: Callable[[Any], Any]


def _pairs(mapping: Mapping[Any, Any]) -> list[list[Any]]:
    return [list(pair) for pair in mapping.items()]


def _in_order(items: Any) -> list[Any]:
    """The same in every process, which a set's own order is not."""
    return sorted(items, key=lambda item: json.dumps(to_stored(item)))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _plain_dtype(name: str) -> np.dtype[Any]:
    if (dtype := np.dtype(name)).kind not in PLAIN_DTYPES:
        raise ValueError(f"{name} is no type of numbers or text")
    return dtype


def _array(parts: list[Any]) -> Any:
    dtype, shape, content = parts
    return np.frombuffer(base64.b64decode(content), _plain_dtype(dtype)).reshape(shape).copy()


FORMS = {
    "python/float": Form(float, repr, float),
    "python/dict": Form(dict, _pairs, dict),
    "python/OrderedDict": Form(OrderedDict, _pairs, OrderedDict),
    "python/tuple": Form(tuple, list, tuple),
    "python/set": Form(set, _in_order, set),
    "python/frozenset": Form(frozenset, _in_order, frozenset),
    "python/bytes": Form(bytes, _base64, base64.b64decode),
    "python/complex": Form(complex, repr, complex),
    "python/range": Form(range, lambda r: [r.start, r.stop, r.step], lambda parts: range(*parts)),
    "python/Path": Form(type(Path()), Path.as_posix, Path),
    "python/date": Form(date, date.isoformat, date.fromisoformat),
    "python/datetime": Form(datetime, datetime.isoformat, datetime.fromisoformat),
    "python/object": Form(NotStored, lambda missing: missing.name, NotStored),
    "numpy/array": Form(
        np.ndarray, lambda a: [a.dtype.str, list(a.shape), _base64(a.tobytes())], _array
    ),
    **{
        f"numpy/{name}": Form(kind, kind.item, kind)
        for name in (
            *("bool", "float16", "float32", "float64", "complex64", "complex128"),
            *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
        )
        for kind in [np.dtype(name).type]
    },
    "numpy/str": Form(np.str_, str, lambda text: np.str_(str(text))),
}
TAGS = {form.kind: tag for tag, form in FORMS.items()}


def _is_tagged(value: Any) -> bool:
    return type(value) is dict and len(value) == 1 and next(iter(value)) in FORMS


def _is_plain_key(key: Any) -> bool:
    return type(key) is str and key.isprintable()  # pydantic writes no key that is not UTF-8


def _name(value: Any) -> str:
    """It tells one object from another when a run is resumed, so it holds no address."""
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    return str(getattr(value, "__name__", type(value).__name__))


def to_stored(value: Any) -> Any:
    kind = type(value)  # exactly: a subclass would come back as its base
    if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
        return value
    if kind is list:
        return [to_stored(item) for item in value]
    if kind is dict and all(map(_is_plain_key, value)) and not _is_tagged(value):
        return {key: to_stored(item) for key, item in value.items()}
    if kind not in TAGS or (kind is np.ndarray and value.dtype.kind not in PLAIN_DTYPES):
        return to_stored(NotStored(_name(value)))
    return {TAGS[kind]: to_stored(FORMS[TAGS[kind]].parts(value))}


def from_stored(value: Any) -> Any:
    """Whatever is not in a stored form stays as it is."""
    if _is_tagged(value):
        [(tag, parts)] = value.items()
        try:
            return FORMS[tag].build(from_stored(parts))
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"it is no {tag} ({error})") from error
    if type(value) is list:
        return [from_stored(item) for item in value]
    if type(value) is dict:
        return {key: from_stored(item) for key, item in value.items()}
    return value


def stored_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    stored, room = {}, MAX_STORED_BYTES
    for name, value in arguments.items():
        stored[name] = to_stored(value)
        if (size := len(json.dumps(stored[name]))) > room:
            stored[name] = to_stored(NotStored(f"{_name(value)} of {size:,} bytes"))
        else:
            room -= size
    return stored


def _missing(value: Any) -> list[str]:
    if isinstance(value, NotStored):
        return [value.name]
    if isinstance(value, dict):
        return _missing([*value, *value.values()])
    if isinstance(value, list | tuple | set | frozenset):
        return [name for item in value for name in _missing(item)]
    return []


def missing_arguments(arguments: Mapping[str, Any]) -> list[str]:
    """Those that hold a `NotStored`, in words."""
    found = {name: _missing(value) for name, value in arguments.items()}
    return [f"env_kwargs.{name} ({inside[0]})" for name, inside in found.items() if inside]


def unstorable_arguments(arguments: Mapping[str, Any]) -> list[str]:
    return missing_arguments({k: from_stored(v) for k, v in stored_arguments(arguments).items()})


WAYS_TO_GIVE_AGAIN = (
    "To resume, pass the same env_kwargs to walker_tui.train(resume=...). To play the policy, "
    "register the env with them under a new id, and add --env module:Id"
)


def arguments_for_env(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Each env gets its own lists, dicts and arrays, so that it cannot change the run's."""
    if missing := missing_arguments(arguments):
        raise InputError(f"the run could not store {', '.join(missing)}. {WAYS_TO_GIVE_AGAIN}")
    return {name: _copied(value) for name, value in arguments.items()}


def check_picklable(arguments: Mapping[str, Any]) -> None:
    for name, value in arguments.items():
        try:
            cloudpickle.dumps(value)
        except Exception as error:  # an object's own code may raise anything
            problem = f"cannot be sent to the processes that play the env: {error}"
            raise InputError(f"env_kwargs.{name} {problem}") from error


def _copied(value: Any) -> Any:
    if type(value) in (list, tuple, set):
        return type(value)(map(_copied, value))
    if type(value) in (dict, OrderedDict):
        return type(value)((key, _copied(item)) for key, item in value.items())
    return value.copy() if type(value) is np.ndarray else value
