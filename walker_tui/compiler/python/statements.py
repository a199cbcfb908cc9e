"""Executes statements."""

import ast
import operator
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from walker_tui.compiler.graph.logic import any_of, both
from walker_tui.compiler.graph.nodes import TRUE, Node, constant
from walker_tui.compiler.python import containers
from walker_tui.compiler.python.arrays import NeedsUnknown
from walker_tui.compiler.python.attributes import get_attribute, set_attribute
from walker_tui.compiler.python.expressions import OPERATORS, Expressions, evaluated
from walker_tui.compiler.python.iteration import iterate, truth
from walker_tui.compiler.python.operators import operate, operate_in_place
from walker_tui.compiler.python.scope import Scope
from walker_tui.compiler.refusal import Place, Unsupported
from walker_tui.compiler.symbolic.loops import repeat_or_unroll
from walker_tui.compiler.symbolic.machine import Label, PathEnded
from walker_tui.compiler.symbolic.numbers import node_of, number_of
from walker_tui.compiler.symbolic.values import MISSING, Value, options_of

# A `with` of these changes only which warnings are shown.
QUIET_CONTEXTS = ("errstate", "catch_warnings", "printoptions")
MOST_KNOWN_PASSES = 1000  # of a `while` whose test is known, before it becomes a loop in the kernel


class Statements(Expressions):
    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._breaking: Label = None
        self._continuing: Label = None
        self._caught: Value = None

    def run(self, statements: Sequence[ast.stmt]) -> None:
        machine, file = self.machine, self.scope.home.file
        for statement in statements:
            if file:
                machine.places.append(Place(file, statement.lineno))
            try:
                machine.count_work()
                name = type(statement).__name__.lower()
                if not (method := getattr(self, f"_run_{name}", None)):
                    raise Unsupported(
                        f"the statement `{ast.unparse(statement).splitlines()[0][:40]}`"
                    )
                method(statement)
            except NeedsUnknown as need:
                raise need.value.why from None
            except Unsupported as refusal:
                raise machine.located(refusal) from None
            except PathEnded:
                raise
            except RecursionError:
                raise machine.located(Unsupported("code that is nested this deeply")) from None
            except Exception as bug:  # the env can still train on the host
                problem = f"this statement, on which it failed with {bug!r:.100}"
                raise machine.located(Unsupported(problem)) from bug
            finally:
                if file:
                    machine.places.pop()

    def _run_pass(self, node: ast.Pass | ast.Assert) -> None:
        """Assertions stay with the Python env."""

    _run_assert = _run_pass

    def _run_expr(self, node: ast.Expr) -> None:
        self.value(node.value)

    def _run_global(self, node: ast.Global) -> None:
        self.scope.globals.update(node.names)

    def _run_nonlocal(self, node: ast.Nonlocal) -> None:
        self.scope.nonlocals.update(node.names)

    def _run_import(self, node: ast.Import) -> None:
        for alias in node.names:
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            self.scope.set(alias.asname or name, _imported(name))

    def _run_importfrom(self, node: ast.ImportFrom) -> None:
        module = _imported("." * node.level + (node.module or ""))
        for alias in node.names:
            self.scope.set(
                alias.asname or alias.name, get_attribute(self.machine, module, alias.name)
            )

    def _run_functiondef(self, node: ast.FunctionDef) -> None:
        function = self._lambda(node)
        for decorator in reversed(node.decorator_list):
            function = self.machine.call(self.value(decorator), function)
        self.scope.set(node.name, function)

    # Assignments

    def _run_assign(self, node: ast.Assign) -> None:
        value = self.value(node.value)
        for target in node.targets:
            self.assign(target, value)

    def _run_annassign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.value(node.value))

    def _run_augassign(self, node: ast.AugAssign) -> None:
        machine, target = self.machine, node.target

        def updated(old: Value) -> Value:
            return operate_in_place(machine, OPERATORS[type(node.op)], old, self.value(node.value))

        if isinstance(target, ast.Name):
            self.scope.set(target.id, updated(self.scope.get(target.id)))
        elif isinstance(target, ast.Attribute):
            place = self.value(target.value), self.scope.home.mangled(target.attr)
            machine.deciding(
                set_attribute, *place, updated(evaluated(machine, get_attribute, *place))
            )
        else:
            place = self.value(target.value), self.value(target.slice)
            machine.deciding(
                containers.set_item,
                *place,
                updated(evaluated(machine, containers.get_item, *place)),
            )

    def _run_delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                self.machine.deciding(
                    containers.delete_item, self.value(target.value), self.value(target.slice)
                )
            elif isinstance(target, ast.Attribute):
                self.machine.deciding(set_attribute, self.value(target.value), target.attr, MISSING)
            else:
                self.assign(target, MISSING)

    # Branches

    def _run_if(self, node: ast.If) -> None:
        self.machine.branch(
            self.test(node.test), partial(self.run, node.body), partial(self.run, node.orelse)
        )

    def _run_return(self, node: ast.Return) -> None:
        value = node.value and self.value(node.value)
        self.machine.jump(self.scope.returning, value)

    def _run_match(self, node: ast.Match) -> None:
        subject = self.value(node.subject)

        def from_case(place: int) -> None:
            if place < len(node.cases):
                case = node.cases[place]
                fits = self._matches(case.pattern, subject)
                if guard := case.guard:
                    fits = node_of(
                        self.machine.branch(
                            fits, lambda: number_of(self.test(guard)), lambda: False
                        )
                    )
                self.machine.branch(
                    fits, partial(self.run, case.body), partial(from_case, place + 1)
                )

        from_case(0)

    def _matches(self, pattern: ast.pattern, subject: Value) -> Node:
        machine = self.machine
        if isinstance(pattern, ast.MatchValue):
            return truth(machine, operate(machine, operator.eq, subject, self.value(pattern.value)))
        if isinstance(pattern, ast.MatchSingleton):
            return truth(machine, machine.call(operator.is_, subject, pattern.value))
        if isinstance(pattern, ast.MatchOr):
            return any_of(self._matches(each, subject) for each in pattern.patterns)
        if isinstance(pattern, ast.MatchAs):
            if pattern.name:
                self.scope.set(pattern.name, subject)
            return self._matches(pattern.pattern, subject) if pattern.pattern else TRUE
        if isinstance(pattern, ast.MatchSequence) and isinstance(subject, tuple):
            fits = constant(len(subject) == len(pattern.patterns))
            for each, part in zip(pattern.patterns, subject, strict=False):
                fits = both(fits, self._matches(each, part))
            return fits
        raise Unsupported(f"the pattern `{ast.unparse(pattern)[:40]}`")

    # Loops

    def _run_break(self, node: ast.Break) -> None:
        self.machine.jump(self._breaking)

    def _run_continue(self, node: ast.Continue) -> None:
        self.machine.jump(self._continuing)

    def _pass(self, body: list[ast.stmt], breaking: Label) -> None:
        def labelled(continuing: Label) -> None:
            outer, self._breaking, self._continuing = (
                (self._breaking, self._continuing),
                breaking,
                continuing,
            )
            try:
                self.run(body)
            finally:
                self._breaking, self._continuing = outer

        self.machine.join(labelled)

    def _run_for(self, node: ast.For) -> None:
        iterable = self.value(node.iter)

        def whole_loop(breaking: Label) -> None:
            def body(item: Value) -> None:
                self.assign(node.target, item)
                self._pass(node.body, breaking)

            iterate(self.machine, iterable, body, may_roll=True)
            self.run(node.orelse)

        self.machine.join(whole_loop)

    def _run_while(self, node: ast.While) -> None:
        machine = self.machine

        def passes(breaking: Label, finished: Label) -> None:
            def one_pass() -> None:
                machine.branch(
                    self.test(node.test),
                    partial(self._pass, node.body, breaking),
                    partial(machine.jump, finished),
                )

            # It is unrolled for as long as every env takes the same way.
            for _ in range(MOST_KNOWN_PASSES):
                mark = machine.mark()
                is_known = machine.simplified(self.test(node.test)).is_constant
                machine.rewind(mark)
                if not is_known:
                    break
                one_pass()
                if len(machine.jumps) > mark.jumps:
                    break
            repeat_or_unroll(machine, one_pass)

        def whole_loop(breaking: Label) -> None:
            machine.join(partial(passes, breaking))
            self.run(node.orelse)

        machine.join(whole_loop)

    # Errors

    def _run_raise(self, node: ast.Raise) -> None:
        error = self.value(node.exc) if node.exc else self._caught
        error = options_of(self.machine.call(error) if isinstance(error, type) else error)[0]
        if not isinstance(error, BaseException):
            raise Unsupported("this `raise`")
        self.machine.throw(error)

    def _run_try(self, node: ast.Try) -> None:
        self.machine.join(partial(self._try, node))

    def _try(self, node: ast.Try, finished: Label) -> None:
        machine, waiting = self.machine, len(self.machine.jumps)

        def handled(place: int, end: Label) -> None:
            """The first handler is the innermost, so that it is asked first."""
            if place == 0:
                self.run(node.body)
                return
            handler, outer = node.handlers[place - 1], machine.handlers
            kinds = self.value(handler.type) if handler.type else BaseException

            def guarded(caught: Label) -> None:
                machine.handlers = (*outer, (kinds, caught))
                try:
                    handled(place - 1, end)
                finally:
                    machine.handlers = outer
                if place == 1:
                    machine.handlers = first
                    self.run(node.orelse)
                machine.jump(end)

            self._caught = machine.join(guarded)
            if handler.name:
                self.scope.set(handler.name, self._caught)
            machine.handlers = first
            self.run(handler.body)
            machine.jump(end)

        first = machine.handlers
        try:
            with suppress(PathEnded):
                machine.join(partial(handled, len(node.handlers)))
                machine.jump(finished)
        finally:
            machine.handlers = first
        # Each way out takes the `finally` with it.
        leaving, machine.jumps[waiting:] = machine.jumps[waiting:], []
        for path in leaving:
            machine.restore(path.heap, path.conditions)
            with suppress(PathEnded):
                self.run(node.finalbody)
                machine.jump(path.label, path.value)
        raise PathEnded

    def _run_with(self, node: ast.With) -> None:
        for item in node.items:
            called = item.context_expr.func if isinstance(item.context_expr, ast.Call) else None
            if not (called and getattr(self.value(called), "__name__", "") in QUIET_CONTEXTS):
                raise Unsupported(f"`with {ast.unparse(item.context_expr)[:40]}`")
        self.run(node.body)


def _imported(name: str) -> Value:
    """Importing a module would run it."""
    if name not in sys.modules:
        raise Unsupported(f"an import of `{name}`")
    return sys.modules[name]
