"""Writes a graph as OpenCL, in the types and functions of numbers.cl."""

import math
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from itertools import count

import numpy as np

from walker_tui.arrays import Array
from walker_tui.compiler.graph.logic import table_of
from walker_tui.compiler.graph.nodes import Node
from walker_tui.compiler.graph.schedule import Block
from walker_tui.compiler.refusal import Unsupported

TYPES = {"bool": "truth", "int": "integer", "float": "precise"}
OPERATORS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "negative": "-{}",
    "lt": "{} < {}",
    "le": "{} <= {}",
    "eq": "{} == {}",
    "not": "!{}",
    "and": "{} & {}",
    "or": "{} | {}",
    "xor": "{} ^ {}",
    "left": "{} << {}",
    "right": "{} >> {}",
    "select": "{} ? {} : {}",
}
Names = ChainMap[Node, str]


def float_pieces(numbers: Array) -> Array:
    """[..., 3]: float32s whose sum is the double, so that any device can read them."""
    pieces, rest = [], np.asarray(numbers, np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(3):
            pieces.append(rest.astype(np.float32))
            rest = np.where(np.isfinite(pieces[-1]), rest - pieces[-1], 0)
    return np.stack(pieces, axis=-1)


class Tables:
    """The constant tables of a program, as one array of 32-bit words."""

    def __init__(self) -> None:
        self._words = [np.zeros(0, np.uint32)]
        self._calls: dict[tuple[str, bytes], str] = {}

    @property
    def words(self) -> Array:
        return np.concatenate(self._words)

    def call(self, node: Node, index: str) -> str:
        if (key := (node.kind, node.value)) not in self._calls:
            table, start = table_of(node), sum(map(len, self._words))
            function, words = self._encoded(table)
            self._words.append(words.view(np.uint32).ravel())
            self._calls[key] = f"{function}(tables + {start}, {len(table)}, {{}})"
        return self._calls[key].format(index)

    @staticmethod
    def _encoded(table: Array) -> tuple[str, Array]:
        if table.dtype.kind == "f":
            pieces = float_pieces(table)
            is_short = not pieces[:, 1:].any()
            return ("float_at", pieces[:, 0].copy()) if is_short else ("precise_at", pieces)
        if (table != table.astype(np.int32)).any():
            raise Unsupported("a table that holds whole numbers of more than 32 bits")
        return "integer_at", table.astype(np.int32)


def literal(node: Node) -> str:
    if node.kind == "bool":
        return "YES" if node.value else "NO"
    if node.kind == "int":
        return f"I({node.value})"
    if math.isfinite(node.value):
        return f"F({node.value!r})"
    return "(precise)" + str(node.value).replace("inf", "INFINITY").replace("nan", "NAN")


class Writer:
    def __init__(self, tables: Tables, input_text: Callable[[Node], str]) -> None:
        self._tables, self._input_text, self._numbers = tables, input_text, count()

    def body(self, block: Block, results: Mapping[str, Node]) -> list[str]:
        """`results` are statements, each with `{}` where its node goes. They come last."""
        names: Names = ChainMap()
        lines = [*self._computing(block, [*results.values()], names)]
        return lines + [text.format(_name(node, names)) for text, node in results.items()]

    def _computing(self, block: Block, results: list[Node], names: Names) -> Iterator[str]:
        finished: dict[Node, dict[int, str]] = {}
        for node in block.ordered(results):
            if node.op == "loop":
                inner = block.inner[node]
                finished[node] = {number: self._new_name() for number in sorted(inner.variables)}
                yield from self._loop(inner, finished[node], names)
            elif node.op == "result":
                names[node] = finished[node.args[0]][node.value]
            elif node.op != "variable":
                names[node] = self._new_name()
                yield f"{TYPES[node.kind]} {names[node]} = {self._expression(node, names)};"

    def _new_name(self) -> str:
        return f"v{next(self._numbers)}"

    def _expression(self, node: Node, names: Names) -> str:
        args = [_name(each, names) for each in node.args]
        if node.op == "input":
            return self._input_text(node)
        if node.op == "lookup":
            return self._tables.call(node, *args)
        if node.op == "call":
            return f"{node.value}({', '.join(args)})"
        return OPERATORS[node.op].format(*args)

    def _loop(self, block: Block, variables: dict[int, str], outer: Names) -> Iterator[str]:
        own = {node: variables[node.value[1]] for node in block.nodes if node.op == "variable"}
        names, running = outer.new_child(own), variables[0]
        for number, name in variables.items():
            first = block.variables[number][0]
            yield f"{TYPES[first.kind]} {name} = {_name(first, outer)};"
        yield f"WHILE_ANY({running}) {{"
        following = {name: block.variables[number][1] for number, name in variables.items()}
        lines = [*self._computing(block, [*following.values()], names)]
        for name, node in following.items():
            chosen = f"{running} ? {_name(node, names)} : {name}"
            lines.append(f"{TYPES[node.kind]} next_{name} = {chosen};")
        lines += [f"{name} = next_{name};" for name in following]
        yield from (f"    {line}" for line in lines)
        yield "}"


def _name(node: Node, names: Names) -> str:
    return literal(node) if node.is_constant else names[node]
