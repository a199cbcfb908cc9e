"""Calls functions: the env's and the prelude's by interpreting them, and others as a library's."""

import ast
import logging
from collections.abc import Callable, Mapping
from functools import _lru_cache_wrapper, partial
from types import FunctionType
from typing import Any

from walker_tui.compiler.python.arrays import NeedsUnknown
from walker_tui.compiler.python.expressions import new_generator
from walker_tui.compiler.python.iteration import Body, special_method
from walker_tui.compiler.python.library import SPECIAL, call_library, call_method, is_logging
from walker_tui.compiler.python.native import described, python_type
from walker_tui.compiler.python.scope import Closure, Home, Scope
from walker_tui.compiler.python.sources import Readable, definition_of, is_generator, is_prelude
from walker_tui.compiler.python.statements import Statements
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.host import Host
from walker_tui.compiler.symbolic.machine import Label, Machine
from walker_tui.compiler.symbolic.numbers import Symbol
from walker_tui.compiler.symbolic.values import Method, OneOf, Ref, Unknown, Value, View

DEEPEST_CALL = 24


class Interpreter(Machine):
    def __init__(
        self, host: Host, readable: Readable, handlers: Mapping[Any, Callable[..., Value]]
    ) -> None:
        """`handlers` take the place of some functions. Each is given the machine first."""
        super().__init__(host)
        self._readable, self._own_handlers, self._depth = readable, handlers, 0
        self._closures: dict[FunctionType, Closure] = {}

    def call(self, function: Value, /, *args: Value, **kwargs: Value) -> Value:
        if isinstance(function, Method) and not isinstance(function.function, str):
            return self.call(function.function, function.receiver, *args, **kwargs)
        if isinstance(function, Closure):
            return self._run(function, args, kwargs)
        if isinstance(function, FunctionType) and self._is_interpreted(function):
            if function.__name__ == "render":  # it stays with the Python env
                return self.unknown("what `render` returns")
            return self._run(self._closure_of(function), args, kwargs)
        try:
            return self.deciding(Interpreter._call_other, function, args, kwargs)
        except NeedsUnknown as need:
            return need.value

    def _is_interpreted(self, function: FunctionType) -> bool:
        is_special = function in SPECIAL or function in self._own_handlers or is_logging(function)
        return not is_special and function in self._readable

    def _call_other(self, function: Value, args: Any, kwargs: dict[str, Value]) -> Value:
        if isinstance(function, OneOf):
            return self.call(self.decide(function), *args, **kwargs)
        if isinstance(function, Unknown):
            if function.is_text:
                return function
            raise function.why
        if isinstance(function, Method):
            return call_method(self, function.receiver, function.function, args, kwargs)
        if method := special_method(function, "__call__"):
            return self.call(method, function, *args, **kwargs)
        if isinstance(function, Ref | View | Symbol) or not callable(function):
            self.throw(TypeError(f"{described(function)} cannot be called"))
        if isinstance(function, partial):
            given = {key: self.host.value(each) for key, each in function.keywords.items()}
            return self.call(
                *self.host.value((function.func, *function.args)), *args, **given | kwargs
            )
        if isinstance(function, _lru_cache_wrapper) and function.__wrapped__ in self._readable:
            return self.call(function.__wrapped__, *args, **kwargs)
        if isinstance(function, FunctionType) and hasattr(function, "dispatch"):  # singledispatch
            return self.call(function.dispatch(python_type(self.decide(args[0]))), *args, **kwargs)
        if function is logging.getLogger:
            return self.host.value(logging.root)
        if function in self._own_handlers:
            return self._own_handlers[function](self, *args, **kwargs)
        return None if is_logging(function) else call_library(self, function, args, kwargs)

    def _closure_of(self, function: FunctionType) -> Closure:
        if function not in self._closures:
            (definition, owner), code = definition_of(function), function.__code__
            cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
            home = Home(
                None if is_prelude(function) else code.co_filename,
                owner,
                function.__globals__,
                cells,
            )
            names = code.co_varnames[: code.co_argcount][::-1]
            defaults = dict(zip(names, (function.__defaults__ or ())[::-1], strict=False))
            defaults |= function.__kwdefaults__ or {}
            values = {name: self.host.value(each) for name, each in defaults.items()}
            self._closures[function] = Closure(definition, home, None, values, serial=0)
        return self._closures[function]

    def _bound(self, closure: Closure, args: Any, kwargs: dict[str, Value]) -> dict[str, Value]:
        spec, kwargs = closure.definition.args, dict(kwargs)
        names = [each.arg for each in (*spec.posonlyargs, *spec.args)]
        values = dict(zip(names, args, strict=False))
        for name in (*names[len(args) :], *(each.arg for each in spec.kwonlyargs)):
            if name not in kwargs and name not in closure.defaults:
                self._refuse_arguments(closure)
            values[name] = kwargs.pop(name) if name in kwargs else closure.defaults[name]
        if (len(args) > len(names) and not spec.vararg) or (kwargs and not spec.kwarg):
            self._refuse_arguments(closure)
        if spec.vararg:
            values[spec.vararg.arg] = tuple(args[len(names) :])
        if spec.kwarg:
            values[spec.kwarg.arg] = self.new(dict, kwargs)
        return values

    def _refuse_arguments(self, closure: Closure) -> None:
        name = getattr(closure.definition, "name", "lambda").strip("_")
        if closure.home.file is None:
            raise Unsupported(f"`{name}` with these arguments")
        self.throw(TypeError(f"`{name}` does not take these arguments"))

    def _run(self, closure: Closure, args: Any, kwargs: dict[str, Value]) -> Value:
        values = self._bound(closure, args, kwargs)
        if is_generator(closure.definition):
            return new_generator(self, partial(self._execute, closure, values))
        return self._execute(closure, values)

    def _execute(
        self, closure: Closure, values: dict[str, Value], yielding: Body | None = None
    ) -> Value:
        if self._depth >= DEEPEST_CALL:
            raise Unsupported(f"calls that go more than {DEEPEST_CALL} deep")
        scope, body = Scope(self, closure.home, closure.outer, values), closure.definition.body

        def until_return(returning: Label) -> Value:
            scope.returning, scope.yielding = returning, yielding
            frame = Statements(scope)
            return frame.value(body) if isinstance(body, ast.expr) else frame.run(body)

        self._depth += 1
        try:
            result = self.join(until_return)
        finally:
            self._depth -= 1
        scope.close()
        return result
