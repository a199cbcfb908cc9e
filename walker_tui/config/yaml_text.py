"""YAML to dotted keys with their values still as text.

PyYAML's own guesses (3e-4 is text, 010 is 8, the last of two keys wins) would surprise
people, so only its parser is used, and the schema decides what each value means. An env's
keyword arguments have no schema, so there a value is what it looks like, unless quoted.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from walker_tui.errors import InputError

MAX_BYTES = 1_000_000
MAX_NODES = 10_000  # counting each use of an alias
MAX_DEPTH = 20
NULL_TAG = "tag:yaml.org,2002:null"
KWARGS = "env_kwargs"
TRUTHS = dict.fromkeys(["true", "yes", "on"], True) | dict.fromkeys(["false", "no", "off"], False)


@dataclass(frozen=True)
class Setting:
    value: Any
    origin: str  # for messages: a file and line, or a flag
    is_from_file: bool = False


Settings = dict[str, Setting]


def parse_settings(text: bytes | str, source: str) -> Settings:
    root = _compose(text, source)
    if root is None or root.tag == NULL_TAG:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{source}: should hold 'key: value' lines")
    settings: Settings = {}
    lines: dict[str, int] = {}
    for key, line, node in _entries(root, ""):
        if key in lines:
            raise InputError(f"{source}: {key} is given twice, on lines {lines[key]} and {line}")
        lines[key] = line
        if not _is_section(key, node):
            value = _value(node, KWARGS in key.split(".")[:2])  # second, in a sweep's file
            settings[key] = Setting(value, f"{source}, line {line}", is_from_file=True)
    return settings


def parse_value(key: str, text: str, source: str) -> Any:
    node = _compose(text, source)
    return None if node is None else _value(node, key.startswith(KWARGS))


def _compose(text: bytes | str, source: str) -> yaml.Node | None:
    if len(text) > MAX_BYTES:
        raise InputError(f"{source}: a config may hold at most {MAX_BYTES:,} bytes")
    try:
        _check_size(text, source)
        node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{source}, line {line}: not valid YAML: {error.problem}") from error
    except yaml.reader.ReaderError as error:
        raise InputError(f"{source}: not UTF-8 or UTF-16 text ({error.reason})") from error
    return node


def _check_size(text: bytes | str, source: str) -> None:
    """Bounds the tree that the text expands to, before any of it is built."""
    sizes: dict[str | None, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    nodes = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, nodes))
            sizes[event.anchor] = MAX_NODES  # an alias from inside itself never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, nodes_before = open_nodes.pop()
            sizes[anchor] = nodes - nodes_before
        nodes += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if nodes > MAX_NODES or len(open_nodes) > MAX_DEPTH:
            limit = f"{MAX_NODES:,} values, {MAX_DEPTH} levels deep"
            raise InputError(f"{source}: a config may expand to at most {limit}")


def _entries(mapping: yaml.MappingNode, prefix: str) -> Iterator[tuple[str, int, yaml.Node]]:
    for key_node, node in mapping.value:
        key = f"{prefix}{_value(key_node)}"
        yield key, key_node.start_mark.line + 1, node
        if isinstance(node, yaml.MappingNode) and _is_section(key, node):
            yield from _entries(node, f"{key}.")


def _is_section(key: str, node: yaml.Node) -> bool:
    return isinstance(node, yaml.MappingNode) and not key.removeprefix("set.").startswith(
        f"{KWARGS}."
    )


def _value(node: yaml.Node, guessing: bool = False) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, guessing) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return {str(_value(key)): _value(item, guessing) for key, item in node.value}
    if node.tag == NULL_TAG:
        return None
    is_quoted = isinstance(node, yaml.ScalarNode) and node.style
    return _guess(node.value) if guessing and not is_quoted else node.value


def _guess(text: str) -> Any:
    if re.fullmatch(r"[-+]?[0-9]{1,30}(_[0-9]{3})*", text):
        return int(text)
    if re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text):
        return float(text)
    return TRUTHS.get(text.lower(), text)
