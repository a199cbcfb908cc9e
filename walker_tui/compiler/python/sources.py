"""Finds a function's syntax tree, and says whose code may be interpreted."""

import ast
import linecache
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache, lru_cache
from types import CodeType, FunctionType
from typing import Any

from walker_tui.compiler import prelude
from walker_tui.compiler.refusal import Unsupported

Definition = ast.FunctionDef | ast.Lambda
INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


def package_of(thing: object) -> str:
    return (getattr(thing, "__module__", None) or "").partition(".")[0]


def is_prelude(thing: object) -> bool:
    return str(getattr(thing, "__module__", "")).startswith(prelude.__name__)


class Readable:
    """The env's own packages and Gymnasium, and whatever is not installed as a library."""

    def __init__(self, classes: Iterable[type]) -> None:
        bases = (base for each in classes for base in each.__mro__)
        self._packages = {*map(package_of, bases), "gymnasium"} - sys.stdlib_module_names

    def __contains__(self, function: Any) -> bool:
        file, module = function.__code__.co_filename, function.__globals__.get("__name__", "")
        is_installed = file.startswith((*INSTALLED, "<frozen"))
        return (
            not is_installed or is_prelude(function) or module.partition(".")[0] in self._packages
        )


def definition_of(function: FunctionType) -> tuple[Definition, str]:
    """With the name of the class around it, which private names are mangled with."""
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    if found := _find(text, code):
        return found
    raise Unsupported(f"the function `{function.__qualname__}`, whose source cannot be found")


@lru_cache(4096)
def _find(text: str, code: CodeType) -> tuple[Definition, str] | None:
    found = _definitions(text).get((code.co_firstlineno, code.co_name), [])
    # Several lambdas may share a line. The innermost around all the instructions is the one.
    spots = [(line, column) for line, _, column, end in code.co_positions() if column or end]
    for definition, owner in reversed(found):
        start = definition.lineno, definition.col_offset
        end = definition.end_lineno, definition.end_col_offset
        if len(found) == 1 or all(start <= spot <= end for spot in spots):
            return definition, owner
    return None


@lru_cache(64)
def _definitions(text: str) -> dict[tuple[int, str], list[tuple[Definition, str]]]:
    found: dict[tuple[int, str], list[tuple[Definition, str]]] = {}
    try:
        left: list[tuple[ast.AST, str]] = [(ast.parse(text), "")]
    except SyntaxError as error:
        raise Unsupported(f"a file that has changed since it was imported: {error}") from error
    while left:
        node, owner = left.pop()
        if isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            found.setdefault((first, node.name), []).append((node, owner))
        elif isinstance(node, ast.Lambda):
            found.setdefault((node.lineno, "<lambda>"), []).append((node, owner))
        owner = node.name if isinstance(node, ast.ClassDef) else owner
        left += ((child, owner) for child in ast.iter_child_nodes(node))
    return found


@cache
def is_generator(definition: Definition) -> bool:
    left = [*ast.iter_child_nodes(definition)]
    while left:
        node = left.pop()
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(node, Definition):
            left += ast.iter_child_nodes(node)
    return False
