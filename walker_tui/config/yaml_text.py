"""YAML to dotted keys with their values still as text, and back.

PyYAML's own guesses (3e-4 is text, 010 is 8, the last of two keys wins) would surprise
people, so only its parser is used, and the schema decides what each value means. An env's
keyword arguments have no schema, so there a value is what it looks like, unless quoted.
"""

import base64
import re
import reprlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from walker_tui.config.env_kwargs import KWARGS as KWARGS
from walker_tui.config.env_kwargs import escaped, is_argument
from walker_tui.config.keys import full_config_class, mapping_keys
from walker_tui.config.yaml_syntax import MERGE_TAG, NULL_TAG, PLAIN_TAG, TAG, compose, compose_file
from walker_tui.errors import InputError

SWEEP_SECTIONS = ("set", "space")  # they hold config keys
BLOCK = r"[\w/-]+-v[0-9]+|default|atari"  # so does a block of the RL Zoo, under such a name
WRAPPER_KEYS = ("wrappers", "env_wrapper", "wrapper_class")  # their arguments have no schema either
TRUTHS = dict.fromkeys(["true", "yes", "on"], True) | dict.fromkeys(["false", "no", "off"], False)
# The tags that an env's argument may have. Any other would name code.
BUILDERS: dict[str, Callable[[Any], Any]] = {
    "str": str,
    "seq": list,
    "map": dict,
    "set": set,
    "python/tuple": tuple,
    "binary": base64.b64decode,
    "int": lambda text: int(_guess(text)),
    "float": lambda text: float(_guess(text)),
    "bool": lambda text: TRUTHS[text.lower()],
}


@dataclass(frozen=True)
class Setting:
    value: Any
    origin: str  # for messages: a file and line, or a flag
    is_from_file: bool = False
    is_inherited: bool = False  # from a preset or an earlier run: the user did not choose it

    @property
    def source(self) -> str:
        return self.origin.partition(", line ")[0]

    @property
    def precedence(self) -> tuple[bool, bool]:
        """For two keys that set the same thing. The greater wins."""
        return not self.is_inherited, not self.is_from_file

    def refusal(self, key: str, problem: str) -> InputError:
        allowed = problem.removeprefix("Value error, ").removeprefix("Input ")
        allowed = re.sub(r"[0-9]{12,}", lambda digits: f"{float(digits[0]):g}", allowed)
        return InputError(f"{self.origin}: {key} is {reprlib.repr(self.value)}, but {allowed}")


Settings = dict[str, Setting]
Pair = tuple[yaml.Node, yaml.Node]


class _Mistake(Exception):
    def __init__(self, node: yaml.Node, problem: str) -> None:
        super().__init__(f"line {node.start_mark.line + 1}: {problem}")


def parse_settings(text: bytes | str, source: str) -> Settings:
    root = compose_file(text, source)
    if root is None or root.tag == NULL_TAG:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{source}: should hold 'key: value' lines, with a space after the colon")
    settings: Settings = {}
    lines: dict[str, int] = {}
    try:
        for key, line, node in _entries(_without_templates(root), ""):
            if key in lines:
                twice = f"on lines {lines[key]} and {line}"
                raise InputError(f"{source}: {key} is given twice, {twice}")
            lines[key] = line
            if not _is_section(key, node):
                value = _value(node, _has_no_schema(key))
                settings[key] = Setting(value, f"{source}, line {line}", is_from_file=True)
    except _Mistake as mistake:
        raise InputError(f"{source}, {mistake}") from mistake
    return settings


def parse_value(key: str, text: str, source: str) -> Any:
    if re.search("[\ud800-\udfff]", text):  # a file's name that is not UTF-8, so not YAML either
        return text
    node = compose(text, source)
    try:
        if node is None:
            return None
        return _value(node, _has_no_schema(key))
    except _Mistake as mistake:
        raise InputError(f"{source}, {mistake}") from mistake


def _merged_mappings(node: yaml.Node) -> list[yaml.MappingNode]:
    """What a `<<` key brings in."""
    mappings: list[Any] = node.value if isinstance(node, yaml.SequenceNode) else [node]
    if not all(isinstance(each, yaml.MappingNode) for each in mappings):
        raise _Mistake(node, "<< takes a mapping, or a list of them")
    return mappings


def _pairs(mapping: yaml.MappingNode) -> list[Pair]:
    """Its own keys win over merged ones, and those merged first over later ones."""
    pairs = [(key, node) for key, node in mapping.value if key.tag != MERGE_TAG]
    merges = (node for key, node in mapping.value if key.tag == MERGE_TAG)
    for other in (other for node in merges for other in _merged_mappings(node)):
        taken = {str(_value(key)) for key, _ in pairs}
        pairs += [pair for pair in _pairs(other) if str(_value(pair[0])) not in taken]
    return pairs


def _without_templates(root: yaml.MappingNode) -> list[Pair]:
    """A block under a name of the user's own is no setting, if it is there to be merged."""

    def merged_in(node: yaml.Node) -> Iterator[yaml.Node]:
        for key, inner in node.value if isinstance(node, yaml.MappingNode) else ():
            yield from _merged_mappings(inner) if key.tag == MERGE_TAG else ()
            yield from merged_in(inner)

    templates, names = set(merged_in(root)), (*full_config_class().model_fields, *SWEEP_SECTIONS)
    blocks = [key.value for key, _ in _pairs(root) if re.fullmatch(BLOCK, str(key.value))]
    kept = [*names, *(blocks if any("-v" in name for name in blocks) else ())]
    return [(key, node) for key, node in _pairs(root) if node not in templates or key.value in kept]


def _entries(pairs: list[Pair], prefix: str) -> Iterator[tuple[str, int, yaml.Node]]:
    for key_node, node in pairs:
        name = str(_value(key_node))
        key = prefix + (escaped(name) if _is_argument(prefix) else name)
        yield key, key_node.start_mark.line + 1, node
        if isinstance(node, yaml.MappingNode) and _is_section(key, node):
            yield from _entries(_pairs(node), f"{key}.")


def _has_no_schema(key: str) -> bool:
    """Its name comes second in a sweep's file, and in a block."""
    return not {KWARGS, *WRAPPER_KEYS}.isdisjoint(key.split(".")[:2])


def _unprefixed(key: str) -> str:
    return re.sub(rf"^(set|{BLOCK})\.", "", key)


def _is_argument(key: str) -> bool:
    return is_argument(_unprefixed(key))


def is_set_whole(key: str) -> bool:
    return key in WRAPPER_KEYS or key in mapping_keys()


def _is_section(key: str, node: yaml.Node) -> bool:
    is_one_value = _is_argument(key) or is_set_whole(_unprefixed(key))
    return isinstance(node, yaml.MappingNode) and not is_one_value


def _value(node: yaml.Node, guessing: bool = False) -> Any:
    value = node.value
    if node.tag == NULL_TAG:
        return None
    if isinstance(node, yaml.SequenceNode):
        value = [_value(item, guessing) for item in node.value]
    elif isinstance(node, yaml.MappingNode):
        value = {_key(key, guessing): _value(item, guessing) for key, item in _pairs(node)}
    if not guessing:
        return value
    if node.tag in (PLAIN_TAG, MERGE_TAG):
        return _guess(value)
    tag = node.tag.replace(TAG, "!!")
    if (build := BUILDERS.get(node.tag.removeprefix(TAG))) is None:
        raise _Mistake(node, f"a file cannot hold a {tag}: pass objects to walker_tui.train")
    try:
        return build(value)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise _Mistake(node, f"{reprlib.repr(value)} is no {tag}") from error


def _key(node: yaml.Node, guessing: bool) -> Any:
    if not guessing or (node.tag == PLAIN_TAG and node.value.lower() in ("yes", "no", "on", "off")):
        return str(_value(node))
    if isinstance(node, yaml.SequenceNode):  # such as a cell of a grid
        return tuple(_key(item, guessing) for item in node.value)
    if isinstance(node, yaml.MappingNode):
        raise _Mistake(node, "a mapping cannot be a key")
    return _value(node, guessing)


def _guess(text: str) -> Any:
    number = text.replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"[-+]?[0-9]{1,300}(_[0-9]{3}){0,100}", number):
        return int(number)
    if re.fullmatch(r"[-+]?([0-9]+(_[0-9]{3})*(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?", number):
        return float(number)
    if re.fullmatch(r"[-+]?(inf|nan|\.(inf|Inf|INF|nan|NaN|NAN))", number):
        return float(number.replace(".", ""))
    return TRUTHS.get(text.lower(), text)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        is_misread = _guess(text) is not text or not text.isascii()
        return self.represent_scalar(f"{TAG}str", text, '"' if is_misread else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def to_yaml(values: Mapping[str, Any]) -> str:
    """Text that `parse_settings` reads as these same values."""
    return yaml.dump(dict(values), Dumper=_Dumper, sort_keys=False, allow_unicode=True)
