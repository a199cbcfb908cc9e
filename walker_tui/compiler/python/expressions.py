"""Evaluates expressions, and assigns to targets."""

import ast
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from walker_tui.compiler.graph.logic import negation
from walker_tui.compiler.graph.nodes import Node
from walker_tui.compiler.prelude.collections import DictMethods
from walker_tui.compiler.python import containers
from walker_tui.compiler.python.arrays import NeedsUnknown
from walker_tui.compiler.python.attributes import Super, get_attribute, set_attribute
from walker_tui.compiler.python.iteration import Body, collected, items_of, iterate, truth, unpacked
from walker_tui.compiler.python.operators import operate, sequence_of
from walker_tui.compiler.python.scope import Closure, Scope
from walker_tui.compiler.python.sources import Definition
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.contents import Items
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import number_of
from walker_tui.compiler.symbolic.values import Generator, Unknown, Value

OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.MatMult: operator.matmul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
CONVERSIONS = {ord("s"): str, ord("r"): repr, ord("a"): repr}


def evaluated(machine: Machine, operation: Callable[..., Value], *args: Value) -> Value:
    """For an operation without side effects, whose result is unknown if an operand is."""
    try:
        return machine.deciding(operation, *args)
    except NeedsUnknown as need:
        return need.value


def new_generator(machine: Machine, run: Callable[[Body], object]) -> Generator:
    return Generator(run, machine.new(dict, {"used": False}))


class Expressions:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.machine = scope, scope.machine

    def value(self, node: ast.expr) -> Value:
        if method := getattr(self, f"_{type(node).__name__.lower()}", None):
            return method(node)
        raise Unsupported(f"`{ast.unparse(node)[:40]}`")

    def test(self, node: ast.expr) -> Node:
        """As `value`, where only its truth matters."""
        if isinstance(node, ast.BoolOp):
            return truth(
                self.machine, self._chain(node.op, node.values, lambda x: number_of(self.test(x)))
            )
        return truth(self.machine, self.value(node))

    def _constant(self, node: ast.Constant) -> Value:
        return node.value

    def _name(self, node: ast.Name) -> Value:
        return self.scope.get(node.id)

    def _namedexpr(self, node: ast.NamedExpr) -> Value:
        self.assign(node.target, value := self.value(node.value))
        return value

    def _attribute(self, node: ast.Attribute) -> Value:
        name = self.scope.home.mangled(node.attr)
        return evaluated(self.machine, get_attribute, self.value(node.value), name)

    def _subscript(self, node: ast.Subscript) -> Value:
        return evaluated(
            self.machine, containers.get_item, self.value(node.value), self.value(node.slice)
        )

    def _slice(self, node: ast.Slice) -> Value:
        return slice(*(each and self.value(each) for each in (node.lower, node.upper, node.step)))

    # Operators

    def _binop(self, node: ast.BinOp) -> Value:
        return operate(
            self.machine, OPERATORS[type(node.op)], self.value(node.left), self.value(node.right)
        )

    def _unaryop(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return number_of(negation(self.test(node.operand)))
        return operate(self.machine, OPERATORS[type(node.op)], self.value(node.operand))

    def _boolop(self, node: ast.BoolOp) -> Value:
        return self._chain(node.op, node.values, self.value)

    def _chain(
        self, op: ast.boolop, nodes: Sequence[ast.expr], evaluate: Callable[[ast.expr], Value]
    ) -> Value:
        first = evaluate(nodes[0])
        if len(nodes) == 1:
            return first
        holds, rest = truth(self.machine, first), partial(self._chain, op, nodes[1:], evaluate)
        return self.machine.branch(
            holds if isinstance(op, ast.And) else negation(holds), rest, lambda: first
        )

    def _compare(self, node: ast.Compare) -> Value:
        def from_place(place: int, left: Value) -> Value:
            result = self._compared(
                node.ops[place], left, right := self.value(node.comparators[place])
            )
            if place + 1 == len(node.ops):
                return result
            rest = partial(from_place, place + 1, right)
            return self.machine.branch(truth(self.machine, result), rest, lambda: result)

        return from_place(0, self.value(node.left))

    def _compared(self, op: ast.cmpop, left: Value, right: Value) -> Value:
        machine = self.machine
        if type(op) in OPERATORS:
            return operate(machine, OPERATORS[type(op)], left, right)
        if isinstance(op, ast.Is | ast.IsNot):
            holds = truth(machine, machine.call(operator.is_, left, right))
        else:
            holds = truth(machine, evaluated(machine, containers.contains, right, left))
        return number_of(holds if isinstance(op, ast.Is | ast.In) else negation(holds))

    def _ifexp(self, node: ast.IfExp) -> Value:
        return self.machine.branch(
            self.test(node.test), partial(self.value, node.body), partial(self.value, node.orelse)
        )

    # Displays

    def _values(self, nodes: Sequence[ast.expr]) -> list[Value]:
        values: list[Value] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                spread = self.machine.call(tuple, self.value(node.value))
                if not isinstance(spread, tuple):
                    raise (
                        spread.why
                        if isinstance(spread, Unknown)
                        else Unsupported("`*` before a list whose length changes")
                    )
                values += spread
            else:
                values.append(self.value(node))
        return values

    def _tuple(self, node: ast.Tuple) -> Value:
        return tuple(self._values(node.elts))

    def _list(self, node: ast.List) -> Value:
        return self.machine.new(list, Items.of(self._values(node.elts)))

    def _set(self, node: ast.Set) -> Value:
        return self.machine.call(set, tuple(self._values(node.elts)))

    def _dict(self, node: ast.Dict) -> Value:
        made = self.machine.new(dict, {})
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.machine.call(DictMethods.update, made, self.value(value))
            else:
                self.machine.deciding(containers.set_item, made, self.value(key), self.value(value))
        return made

    def _joinedstr(self, node: ast.JoinedStr) -> Value:
        text = ""
        for part in [*map(self.value, node.values)]:
            text = operate(self.machine, operator.add, text, part)
        return text

    def _formattedvalue(self, node: ast.FormattedValue) -> Value:
        value = self.value(node.value)
        if node.conversion in CONVERSIONS:
            value = self.machine.call(CONVERSIONS[node.conversion], value)
        return self.machine.call(
            format, value, self.value(node.format_spec) if node.format_spec else ""
        )

    # Comprehensions

    def _comprehension(self, clauses: list[ast.comprehension], element: ast.expr) -> Value:
        """A function that hands each element to its argument."""
        machine, outermost = self.machine, self.value(clauses[0].iter)

        def run(emit: Body) -> None:
            inner = Expressions(Scope(machine, self.scope.home, self.scope, {}))
            inner.scope.first_argument = self.scope.first_argument
            inner._loop(clauses, outermost, lambda: emit(inner.value(element)))
            inner.scope.close()

        return run

    def _loop(
        self, clauses: list[ast.comprehension], iterable: Value, innermost: Callable[[], object]
    ) -> None:
        clause, *rest = clauses

        def from_test(place: int) -> None:
            if place < len(clause.ifs):
                self.machine.branch(self.test(clause.ifs[place]), partial(from_test, place + 1))
            elif rest:
                self._loop(rest, self.value(rest[0].iter), innermost)
            else:
                innermost()

        def body(item: Value) -> None:
            self.assign(clause.target, item)
            from_test(0)

        iterate(self.machine, iterable, body)

    def _listcomp(self, node: ast.ListComp | ast.SetComp) -> Value:
        return self.machine.new(
            list, collected(self.machine, self._comprehension(node.generators, node.elt))
        )

    def _setcomp(self, node: ast.SetComp) -> Value:
        return self.machine.call(set, self._listcomp(node))

    def _dictcomp(self, node: ast.DictComp) -> Value:
        made, pair = self.machine.new(dict, {}), ast.Tuple([node.key, node.value])
        self._comprehension(node.generators, pair)(
            lambda each: self.machine.deciding(containers.set_item, made, *each)
        )
        return made

    def _generatorexp(self, node: ast.GeneratorExp) -> Value:
        self.scope.capture()
        return new_generator(self.machine, self._comprehension(node.generators, node.elt))

    # Functions

    def _lambda(self, node: Definition) -> Value:
        self.scope.capture()
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args][::-1]
        pairs = [
            *zip(positional, arguments.defaults[::-1], strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        defaults = {each.arg: self.value(default) for each, default in pairs if default}
        return Closure(node, self.scope.home, self.scope, defaults)

    def _call(self, node: ast.Call) -> Value:
        function, args = self.value(node.func), self._values(node.args)
        kwargs: dict[str, Value] = {}
        for keyword in node.keywords:
            value = self.value(keyword.value)
            kwargs |= {keyword.arg: value} if keyword.arg else self.machine.read(value)
        if function is super:
            return Super(*(args or (self.scope.get("__class__"), self.scope.first_argument)))
        return self.machine.call(function, *args, **kwargs)

    def _yield(self, node: ast.Yield) -> None:
        assert self.scope.yielding
        self.scope.yielding(node.value and self.value(node.value))

    def _yieldfrom(self, node: ast.YieldFrom) -> None:
        assert self.scope.yielding
        iterate(self.machine, self.value(node.value), self.scope.yielding)

    # Targets

    def assign(self, target: ast.expr, value: Value) -> None:
        machine = self.machine
        if isinstance(target, ast.Name):
            self.scope.set(target.id, value)
        elif isinstance(target, ast.Attribute):
            machine.deciding(
                set_attribute, self.value(target.value), self.scope.home.mangled(target.attr), value
            )
        elif isinstance(target, ast.Subscript):
            machine.deciding(
                containers.set_item, self.value(target.value), self.value(target.slice), value
            )
        else:
            assert isinstance(target, ast.Tuple | ast.List)
            parts = evaluated(machine, _parts, target.elts, value)
            parts = [parts] * len(target.elts) if isinstance(parts, Unknown) else parts
            for each, part in zip(target.elts, parts, strict=True):
                self.assign(each.value if isinstance(each, ast.Starred) else each, part)


def _parts(machine: Machine, targets: list[ast.expr], value: Value) -> tuple[Value, ...]:
    star = next((n for n, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
    if star is None:
        return tuple(unpacked(machine, value, len(targets)))
    values = sequence_of(machine, tuple, items_of(machine, value))
    if (end := len(values) - (len(targets) - star - 1)) < star:
        machine.throw(ValueError("there are too few values to unpack"))
    return (*values[:star], machine.new(list, Items.of(values[star:end])), *values[end:])
