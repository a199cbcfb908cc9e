"""Interprets an env's `reset` and `step` until it knows which of the env's values are its state."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from gymnasium.wrappers import PassiveEnvChecker

from walker_tui.compiler import randomness
from walker_tui.compiler.graph.nodes import Bound, Kind, Node, given
from walker_tui.compiler.python.arrays import NeedsUnknown
from walker_tui.compiler.python.interpreter import Interpreter
from walker_tui.compiler.python.sources import Readable
from walker_tui.compiler.refusal import Place, Unsupported
from walker_tui.compiler.results import Results, results_of
from walker_tui.compiler.symbolic.buffers import new_array
from walker_tui.compiler.symbolic.host import Host, Varying
from walker_tui.compiler.symbolic.layout import Layout
from walker_tui.compiler.symbolic.machine import Heap, Machine, PathEnded
from walker_tui.compiler.symbolic.numbers import cast, number_of
from walker_tui.compiler.symbolic.values import Value
from walker_tui.envs.actions import (
    ActionBounds,
    ActionPart,
    ChoiceArray,
    CompositeActions,
    nested,
)
from walker_tui.envs.facts import EnvFacts
from walker_tui.host.flat_env import MASK_METHOD, Env
from walker_tui.host.wrappers import wrappers_of

MOST_WIDENINGS = 40
LARGEST_STATE = 4096


class Pass(NamedTuple):
    """One interpreted call of `reset` or of `step`."""

    heap: Heap
    results: Results
    faults: list[tuple[Node, Node]]


class Traced(NamedTuple):
    results: Results
    state: list[Node | None]  # each slot's next value, or None if that does not matter
    fault: Node  # 0, or the code of what the kernel cannot follow


@dataclass(frozen=True)
class Trace:
    first_reset: Traced  # of a new env
    reset: Traced
    step: Traced
    slots: list[Node]
    fault_texts: list[str]  # by their codes, from 1
    # For stepping the real env beside the kernel
    layout: Layout
    stand_ins: randomness.StandIns
    random_sources: list[tuple[Any, Any]]


def place_of(env: Env, method: str) -> Place:
    """Where the env's class defines it, or else `step`."""
    methods = (inspect.unwrap(getattr(type(env.unwrapped), name)) for name in (method, "step"))
    code = next(each.__code__ for each in methods if hasattr(each, "__code__"))
    return Place(code.co_filename, code.co_firstlineno)


def _passed_on(
    name: str, machine: Machine, wrapper: Value, /, *args: Value, **kwargs: Value
) -> Value:
    inner = machine.call(getattr, wrapper, "env")
    return machine.call(machine.call(getattr, inner, name), *args, **kwargs)


# `gymnasium.make` puts this around an env. It only warns.
UNCHECKED = {
    getattr(PassiveEnvChecker, name): partial(_passed_on, name) for name in ("reset", "step")
}


class Tracer:
    def __init__(
        self, env: Env, facts: EnvFacts, capacities: dict[str, int], varying: Varying
    ) -> None:
        self._env, self._facts, self._stand_ins = env, facts, randomness.StandIns()
        readable = Readable(map(type, [*wrappers_of(env), env.unwrapped]))
        problem = "a constructor that makes each copy different, as by drawing random numbers"
        host = Host(self._stand_ins, varying, Unsupported(problem, place_of(env, "__init__")))
        self._machine = Interpreter(host, readable, randomness.HANDLERS | UNCHECKED)
        self._machine.capacities = capacities
        has_mask = env.has_wrapper_attr(MASK_METHOD)
        self._mask_method = (
            self._machine.host.value(env.get_wrapper_attr(MASK_METHOD)) if has_mask else None
        )

    def trace(self) -> Trace:
        machine = self._machine
        machine.restart()
        layout, slots = Layout(machine, {}, first_new=1, keeps_symbols=False), list[Node]()

        def new_slot(kind: Kind, low: Bound, high: Bound) -> Node:
            if len(slots) == LARGEST_STATE:
                raise Unsupported(f"a state of more than {LARGEST_STATE:,} numbers")
            slots.append(given(("state", len(slots)), kind, low, high))
            return slots[-1]

        def from_any_state(name: str) -> Pass:
            machine.restart()
            slots.clear()
            layout.build(new_slot)
            return self._run(name)

        passes = [self._run("reset")]
        layout.widen([passes[0].heap])
        for _ in range(MOST_WIDENINGS):
            passes[1:] = [from_any_state("step")]
            if layout.widen(each.heap for each in passes):
                continue
            passes.append(from_any_state("reset"))
            if not layout.widen(each.heap for each in passes):
                break
        else:
            raise Unsupported("a state that keeps changing its shape")
        first_reset, step, reset = (self._finished(each, layout) for each in passes)
        sources = [*machine.host.random_sources.values()]
        return Trace(
            first_reset,
            reset,
            step,
            slots,
            [*machine.fault_texts],
            layout,
            self._stand_ins,
            sources,
        )

    def _run(self, name: str) -> Pass:
        machine, host = self._machine, self._machine.host
        method = machine.call(getattr, host.value(self._env), name)
        try:
            if name == "reset":
                machine.call(host.value(self._stand_ins.makers.begin_episode), randomness.KEY)
                returned = machine.call(method, seed=randomness.KEY)
            else:
                returned = machine.call(method, self._action())
            machine.places.append(place_of(self._env, name))
            results = results_of(machine, self._facts, returned, self._mask_method, name == "step")
        except NeedsUnknown as need:
            raise need.value.why from None
        except PathEnded:
            text = (
                [*machine.fault_texts][machine.faults[-1][1].value - 1]
                if machine.faults
                else "never returns"
            )
            raise Unsupported(f"`{name}`, which as the compiler reads it always {text}") from None
        finally:
            machine.places.clear()
        for node in (*results.observation, *results.legal, *results[2:5]):
            if node.unknown:
                raise node.unknown
        return Pass(machine.snapshot(), results, machine.faults)

    def _finished(self, done: Pass, layout: Layout) -> Traced:
        machine = self._machine
        machine.restart()
        machine.faults = done.faults
        state = layout.flatten(done.heap)
        return Traced(done.results, state, machine.fault_code())

    def _action(self) -> Value:
        """In the form in which `FlatEnv` hands it to the env."""
        machine, actions = self._machine, self._facts.actions
        if isinstance(actions, CompositeActions):
            parts = {
                part.path: self._action_part(part.space, at.start) for part, at in actions.columns
            }
            tree = nested({part.path: parts[part.path] for part in actions.parts})
            return _as_value(machine.new, tree)
        if isinstance(actions, ActionBounds):
            return self._action_part(actions, 0)
        first = np.array(actions.first, self._env.action_space.dtype)
        return self._action_part(ChoiceArray(np.array(actions.size), first), 0)

    def _action_part(self, space: ChoiceArray | ActionBounds, start: int) -> Value:
        example = ActionPart((), space).example
        if isinstance(space, ChoiceArray):
            ranges = zip(space.first.ravel().tolist(), space.counts.ravel().tolist(), strict=True)
            nodes = [
                given(("action", start + n), "int", low, low + count - 1)
                for n, (low, count) in enumerate(ranges)
            ]
        else:
            nodes = [given(("action", start + n), "float") for n in range(example.size)]
        numbers = [cast(number_of(node), example.dtype.type) for node in nodes]
        if isinstance(space, ChoiceArray) and not example.shape:
            return numbers[0]
        return new_array(self._machine, np.fromiter(numbers, object), example.dtype, example.shape)


def _as_value(new: Callable[..., Value], tree: Any) -> Value:
    if isinstance(tree, dict):
        return new(dict, {key: _as_value(new, each) for key, each in tree.items()})
    return tuple(_as_value(new, each) for each in tree) if isinstance(tree, tuple) else tree
