"""The key `wrappers`: a list in which each entry is a name, or a name with its arguments."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from walker_tui.config.stored_values import from_stored, to_stored, unstorable_arguments
from walker_tui.envs.recipe import WrapperCall

MOST_WRAPPERS = 32
FORM = "each entry should be a name, or {name: {argument: value}}"


def as_entries(wrappers: Any) -> list[Any]:
    """A single one needs no list around it."""
    if isinstance(wrappers, list | tuple):
        return list(wrappers)
    return [] if wrappers is None else [wrappers]


def _in_stored_form(entry: Any) -> dict[str, Any]:
    entry = {entry: {}} if isinstance(entry, str) else entry
    if not (isinstance(entry, Mapping) and len(entry) == 1):
        raise ValueError(FORM)
    [(name, given)] = entry.items()
    if not (isinstance(name, str) and name.isprintable() and isinstance(given, Mapping | None)):
        raise ValueError(FORM)
    arguments = {str(key): from_stored(value) for key, value in (given or {}).items()}
    if unstorable_arguments(arguments):
        raise ValueError(f"a checkpoint cannot hold {name}'s arguments: pass a functools.partial")
    return {name: {key: to_stored(value) for key, value in arguments.items()}}


Wrappers = Annotated[
    tuple[dict[str, Any], ...],
    Field(max_length=MOST_WRAPPERS),
    BeforeValidator(lambda wrappers: [*map(_in_stored_form, as_entries(wrappers))]),
]


def wrapper_calls(wrappers: Sequence[Mapping[str, Any]]) -> tuple[WrapperCall, ...]:
    return tuple(
        WrapperCall(name, {key: from_stored(value) for key, value in arguments.items()})
        for entry in wrappers
        for name, arguments in entry.items()
    )
