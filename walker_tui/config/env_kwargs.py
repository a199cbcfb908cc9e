"""Dotted keys into an env's arguments. A backslash keeps a dot inside a name."""

import re
from collections.abc import Mapping
from typing import Any

KWARGS = "env_kwargs"


def is_argument(key: str) -> bool:
    return key.startswith(f"{KWARGS}.")


def escaped(name: str) -> str:
    return re.sub(r"([.\\])", r"\\\1", name)


def path_of(key: str) -> list[str]:
    """The argument's name, and then the keys inside it."""
    parts = re.findall(r"\.((?:\\.|[^.])*)", key.removeprefix(KWARGS), re.DOTALL)
    return [re.sub(r"\\([.\\])", r"\1", part) for part in parts]


def _inner_key(mapping: Mapping[Any, Any], name: str) -> str | int:
    """Digits are a number, as they are in YAML, unless the mapping has them as text."""
    return int(name) if re.fullmatch(r"-?[0-9]{1,30}", name) and name not in mapping else name


def value_at(arguments: Mapping[str, Any], key: str) -> Any:
    name, *path = path_of(key)
    value = arguments[name]
    for name in path:
        value = value[_inner_key(value, name)]
    return value


def with_value(arguments: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A copy, in which the key has this value."""

    def inside(outer: Any, path: list[str]) -> Any:
        if not path:
            return value
        if not isinstance(outer, dict | None):
            raise ValueError(f"what should hold {path[0]} is a {type(outer).__name__}, not a dict")
        name = _inner_key(outer or {}, path[0])
        return (outer or {}) | {name: inside((outer or {}).get(name), path[1:])}

    name, *path = path_of(key)
    return arguments | {name: inside(arguments.get(name), path)}
