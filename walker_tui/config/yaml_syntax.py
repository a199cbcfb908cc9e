"""Text to YAML's nodes, within limits. A mistake is named with its line."""

import json
import re
import unicodedata
from typing import Any

import yaml

from walker_tui.errors import InputError

MAX_BYTES = 1_000_000
MAX_NODES = 10_000  # counting each use of an alias
MAX_DEPTH = 20
TAG = "tag:yaml.org,2002:"
NULL_TAG, MERGE_TAG, PLAIN_TAG = f"{TAG}null", f"{TAG}merge", "?"

# They come with text from a web page, and look like a space or like nothing.
ODD_SPACE = "[\u00a0\u2000-\u200b\u202f\u205f\u2060\u3000]"
QUOTED_OR_COMMENT = r"""(?<!\w)"(?:\\.|[^"\\])*"|(?<!\w)'[^']*'|(?<!\S)#[^\n]*"""
STRAY_SPACE = re.compile(rf"{QUOTED_OR_COMMENT}|((?<!\w){ODD_SPACE}|{ODD_SPACE}(?!\w))")
# YAML takes such a line for the start of a longer key, and complains further down.
BADLY_JOINED = re.compile(r"^ *[A-Za-z_][\w.]*(:[^\s]| *=)", re.MULTILINE)


class _Loader(yaml.SafeLoader):
    """It guesses no types, so that a tag on a value is one that the user wrote."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        is_guess = kind is yaml.ScalarNode and implicit[0] and tag not in (NULL_TAG, MERGE_TAG)
        return PLAIN_TAG if is_guess else tag


def compose_file(content: bytes | str, source: str) -> yaml.Node | None:
    _check_length(content, source)
    text = content if isinstance(content, str) else _decoded(content, source)
    for match in STRAY_SPACE.finditer(text):
        if match[1]:
            name = f"{unicodedata.name(match[1]).lower()} (U+{ord(match[1]):04X})"
            where = f"{source}, line {_line(text, match.start())}"
            raise InputError(f"{where}: YAML does not take a {name} for a space: retype it")
    try:
        return compose(text, source)
    except InputError as error:
        mark = getattr(error.__cause__, "problem_mark", None)
        if mark and (joined := BADLY_JOINED.search(text, 0, mark.index)):
            where = f"{source}, line {_line(text, joined.start())}"
            raise InputError(f"{where}: a key needs a colon and then a space") from error
        raise


def compose(text: str, source: str) -> yaml.Node | None:
    _check_length(text, source)
    try:
        _check_size(text, source)
        node: yaml.Node | None = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{source}, {_mistake(error)}") from error
    except yaml.reader.ReaderError as error:
        where = f"{source}, line {_line(text, error.position)}"
        raise InputError(f"{where}: YAML does not allow U+{error.character:04X}") from error
    return node


def _mistake(error: yaml.MarkedYAMLError) -> str:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    mistake = f"line {line}: not valid YAML: {error.problem}"
    if error.context_mark and error.context_mark.line + 1 < line:  # such as a quote left open
        return f"{mistake} ({error.context} from line {error.context_mark.line + 1})"
    return mistake


def _line(text: str, position: int) -> int:
    return len(f"{text[:position]}.".splitlines())


def _check_length(content: bytes | str, source: str) -> None:
    if len(content) > MAX_BYTES:
        raise InputError(f"{source}: a config may hold at most {MAX_BYTES:,} bytes")


def _decoded(content: bytes, source: str) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}, line {line}: not UTF-8 or UTF-16 text") from error


def _check_size(text: str, source: str) -> None:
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
