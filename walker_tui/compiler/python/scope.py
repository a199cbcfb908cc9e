"""The variables of one call of a function."""

import builtins
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from walker_tui.compiler.python.sources import Definition
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.machine import Label, Machine
from walker_tui.compiler.symbolic.values import MISSING, Transient, Value, is_option, without


@dataclass(frozen=True)
class Home:
    """Where a real function was defined."""

    file: str | None  # None for the prelude, whose lines would mean nothing to the user
    owner: str  # the class around it
    globals: dict[str, Any]
    cells: Mapping[str, Any]

    def mangled(self, name: str) -> str:
        is_private = self.owner and name.startswith("__") and not name.endswith("__")
        return f"_{self.owner.lstrip('_')}{name}" if is_private else name


class Locals:
    """The type of a `Ref` that holds variables."""


@dataclass(frozen=True, eq=False)
class Closure(Transient):
    definition: Definition
    home: Home
    outer: "Scope | None" = None
    defaults: Mapping[str, Value] = field(default_factory=dict)


class Scope:
    def __init__(
        self, machine: Machine, home: Home, outer: "Scope | None", values: dict[str, Value]
    ) -> None:
        self.machine, self.home, self.outer = machine, home, outer
        self.variables = machine.new(Locals, values)
        self.first_argument = next(iter(values.values()), None)
        self.is_captured = False  # by something that may outlive the call
        self.nonlocals: set[str] = set()
        self.globals: set[str] = set()
        self.returning: Label = None
        self.yielding: Callable[[Value], object] | None = None

    def get(self, name: str) -> Value:
        machine, home = self.machine, self.home
        if name not in self.globals and (value := self._local(name)) is not MISSING:
            machine.throw_if(is_option(value, MISSING), UnboundLocalError(name))
            return without(value, MISSING)
        if name in home.cells:
            return machine.host.member(
                home.cells[name], "cell_contents", home.cells[name].cell_contents
            )
        for namespace in (home.globals, vars(builtins)):
            if name in namespace:
                return machine.host.member(namespace, name, namespace[name])
        return machine.throw(NameError(f"`{name}` is not defined"))

    def _local(self, name: str) -> Value:
        value = self.machine.read(self.variables).get(name, MISSING)
        return self.outer._local(name) if value is MISSING and self.outer else value

    def set(self, name: str, value: Value) -> None:
        variables = self.machine.read(self.variables)
        if name in self.globals or (name in self.nonlocals and not self.outer):
            raise Unsupported(f"the variable `{name}`, which all copies of the env would change")
        if name in self.nonlocals and self.outer:
            self.outer._set_if_own(name, value)
        else:
            self.machine.write(self.variables, variables | {name: value})

    def _set_if_own(self, name: str, value: Value) -> None:
        if name not in self.machine.read(self.variables):
            self.nonlocals.add(name)
        self.set(name, value)

    def close(self) -> None:
        """Dead variables would be merged at every branch that follows."""
        if not self.is_captured:
            self.machine.free(self.variables)

    def capture(self) -> None:
        self.is_captured = True
        if self.outer:
            self.outer.capture()
