"""What `reset` and `step` return, as the nodes that the kernel has to compute."""

import math
import operator
from collections.abc import Iterator, Mapping
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from walker_tui.compiler.graph import arithmetic
from walker_tui.compiler.graph.logic import all_of, any_of, both, either, negation, within
from walker_tui.compiler.graph.nodes import FALSE, TRUE, Node, constant
from walker_tui.compiler.python.arrays import converted, is_array, tensor_of
from walker_tui.compiler.python.builtins import scalar_of
from walker_tui.compiler.python.containers import entry_or, get_item
from walker_tui.compiler.python.iteration import is_a, truth, unpacked
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.host import MAPPINGS
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import KINDS, apply, cast, is_number, node_of, number_of
from walker_tui.compiler.symbolic.values import OTHER_KEYS, Unknown, Value, View, options_of
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.observations import MASK_KEY, Part
from walker_tui.host.episode_info import info_name


class Results(NamedTuple):
    observation: list[Node]  # floats, with a category as its number
    legal: list[Node]  # empty if the env has no mask
    reward: Node = constant(0.0)
    terminated: Node = FALSE
    truncated: Node = FALSE
    info: Mapping[str, Node] = {}  # NaN where a number is absent


def results_of(
    machine: Machine, facts: EnvFacts, returned: Value, mask_method: Value, is_step: bool
) -> Results:
    parts = machine.deciding(lambda _: tuple(unpacked(machine, returned, 5 if is_step else 2)))
    seen, info = parts[0], parts[-1]
    observation = [
        node_of(number)
        for part in facts.observations.parts
        for number in machine.deciding(_observed, seen, part)
    ]
    results = Results(observation, [])
    if is_step:
        reward = node_of(machine.deciding(lambda _: cast(_number(machine, parts[1]), float)))
        terminated, truncated = (truth(machine, each) for each in parts[2:4])
        results = Results(
            observation, [], reward, terminated, truncated, dict(_info(machine, info, ""))
        )
    is_finite = all_of(map(_is_finite, [*observation, results.reward]))
    machine.fault_if(negation(is_finite), "returns a number that is NaN or infinite")
    if not (choices := sum(facts.actions.choice_counts)):
        return results

    def masked() -> Value:
        has_entry = facts.observations.mask_columns is not None
        mask = machine.call(mask_method) if mask_method else _entry(machine, info, MASK_KEY)
        fallback = machine.call(operator.getitem, seen, MASK_KEY) if has_entry else None
        return machine.deciding(_legal, mask, fallback, choices)

    ended = either(results.terminated, results.truncated)
    legal = [*map(node_of, machine.branch(results.terminated, lambda: (True,) * choices, masked))]
    if all(each is TRUE for each in legal):
        return results
    counts = facts.actions.choice_counts
    groups = np.split(np.array(legal), np.cumsum(counts)[:-1])
    is_stuck = negation(all_of(any_of(group) for group in groups))
    machine.fault_if(both(is_stuck, negation(ended)), "leaves no legal action")
    return results._replace(legal=[either(each, is_stuck) for each in legal])


def _is_finite(number: Node) -> Node:
    while number.op == "call" and number.value in ("as_float32", "to_precise"):
        if number.value == "to_precise":
            return TRUE
        number = number.args[0]
    return node_of(apply(math.isfinite, number_of(number)))


def _number(machine: Machine, value: Value) -> Value:
    if is_a(value := machine.decide(value), list) or isinstance(value, tuple):
        value = machine.call(np.array, value)
    if not is_number(number := scalar_of(machine, value)):
        machine.throw(TypeError("the reward is no number"))
    return number


def _entry(machine: Machine, info: Value, key: str) -> Value:
    if isinstance(info, Unknown):
        raise info.why
    return entry_or(machine, info, key) if is_a(info, *MAPPINGS) else None


def _observed(machine: Machine, seen: Value, part: Part) -> tuple[Value, ...]:
    tensor = tensor_of(machine, reduce(partial(get_item, machine), part.path, seen))
    if tensor.dtype.type not in KINDS:
        raise Unsupported(f"an observation of {tensor.dtype}")
    if tensor.data.size != math.prod(part.shape):
        machine.throw(ValueError("the observation does not have the declared shape"))
    if part.categories:
        numbers = converted(tensor, np.dtype(int)).flat
        fits = (
            within(node_of(x), a, a + n - 1)
            for x, (a, n) in zip(numbers, part.categories, strict=True)
        )
        machine.throw_if(negation(all_of(fits)), ValueError("the observation is outside its space"))
    return tuple(converted(tensor, np.dtype(float)).flat)


def _legal(machine: Machine, mask: Value, fallback: Value, choices: int) -> tuple[Value, ...]:
    if (mask := machine.decide(mask)) is None and (mask := fallback) is None:
        return (True,) * choices
    if is_a(mask, *MAPPINGS):
        raise Unsupported("a mask that is a dict")
    is_nested = isinstance(mask, tuple) and not all(map(is_number, mask))
    rows = (
        converted(tensor_of(machine, x), np.dtype(bool)) for x in (mask if is_nested else [mask])
    )
    if len(legal := tuple(each for row in rows for each in row.flat)) != choices:
        machine.throw(ValueError("the mask does not have an entry for each action"))
    return legal


def _info(machine: Machine, info: Value, prefix: str) -> Iterator[tuple[str, Node]]:
    """As `numbers_in` finds them in a real dict."""
    entries = machine.read(info) if is_a(info, *MAPPINGS) else {}
    for key, value in entries.items() if isinstance(entries, dict) else ():
        options = () if key is OTHER_KEYS else options_of(value)
        if any(is_a(each, *MAPPINGS) for each in options) and not prefix:
            names = dict.fromkeys(
                k for x in options if is_a(x, *MAPPINGS) for k, _ in _info(machine, x, f"{key}.")
            )
            for name in names:
                yield name, node_of(machine.deciding(_inner_number, value, f"{key}.", name))
        elif isinstance(value, Unknown) and not value.is_text:
            yield info_name(f"{prefix}{key}"), truth(machine, value)
        elif any(is_number(x) or (isinstance(x, View) and x.places.size == 1) for x in options):
            yield info_name(f"{prefix}{key}"), node_of(machine.deciding(_number_or_nan, value))


def _inner_number(machine: Machine, value: Value, prefix: str, name: str) -> Value:
    node = dict(_info(machine, machine.decide(value), prefix)).get(name, constant(math.nan))
    return number_of(arithmetic.converted(node, "float"))


def _number_or_nan(machine: Machine, value: Value) -> Any:
    if is_array(value := machine.decide(value)) and machine.call(np.size, value) == 1:
        value = scalar_of(machine, value)
    return cast(value, float) if is_number(value) else math.nan
