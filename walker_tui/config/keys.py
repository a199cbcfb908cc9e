"""The whole config: the common keys, and those of every task and algorithm."""

from collections.abc import Sequence
from functools import cache
from operator import attrgetter
from typing import Any, cast

from pydantic import create_model

from walker_tui.config.env_kwargs import KWARGS
from walker_tui.config.schema import Config, Section
from walker_tui.plugins import all_plugins


@cache
def full_config_class() -> type[Config]:
    """It is a subclass of every plug-in's own, so each sees its keys with their types."""
    return cast(type[Config], _merged([Config, *(p.config_keys or Config for p in all_plugins())]))


def _merged(classes: Sequence[type[Section]]) -> type[Section]:
    """One class with all their keys. Sections of the same name are merged in their turn."""
    unique = list(dict.fromkeys(classes))
    leaves = [a for a in unique if not any(b is not a and issubclass(b, a) for b in unique)]
    if len(leaves) == 1:
        return leaves[0]
    sections: dict[str, Any] = {}
    for name in dict.fromkeys(name for leaf in leaves for name in leaf.model_fields):
        fields = {
            leaf.__name__: leaf.model_fields[name] for leaf in leaves if name in leaf.model_fields
        }
        defaults = [field.default for field in fields.values()]
        rules = [(field.annotation, field.metadata) for field in fields.values()]
        if all(isinstance(default, Section) for default in defaults):
            section = _merged([type(default) for default in defaults])
            sections[name] = (section, section())
        elif any(default != defaults[0] for default in defaults):
            raise TypeError(f"the config key {name} has two defaults, among {', '.join(fields)}")
        elif any(rule != rules[0] for rule in rules):
            raise TypeError(f"the config key {name} has two types, among {', '.join(fields)}")
    # Reversed, because pydantic lists the last base's fields first.
    return create_model(unique[0].__name__, __base__=tuple(reversed(leaves)), **sections)


@cache
def mapping_keys() -> frozenset[str]:
    """Those whose value is a mapping, which is set as a whole. Not so the env's arguments."""
    defaults = full_config_class()()
    return frozenset(k for k in all_keys() if k != KWARGS and attrgetter(k)(defaults) == {})


def all_keys(section: type[Section] | None = None) -> list[str]:
    """Dotted, as `--set` takes them."""
    keys = []
    for name, field in (section or full_config_class()).model_fields.items():
        if isinstance(field.default, Section):
            keys += [f"{name}.{key}" for key in all_keys(type(field.default))]
        else:
            keys.append(name)
    return keys
