"""Holds what an env returns to Gymnasium's API and to the env's own spaces.

Gymnasium's checker only warns of most of these faults, does not say what came, and objects to
harmless things, such as float64 for float32 or a list for an array.
"""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from walker_tui.arrays import Array
from walker_tui.host.spaces import LeftOut

RESET_RESULTS = ("observation", "info")
STEP_RESULTS = ("observation", "reward", "terminated", "truncated", "info")
OLD_API = "That is the old Gym's API, which Gymnasium's migration guide shows how to update"


class ContractError(Exception):
    """`env_errors` adds the env's name."""


def described(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"a {value.dtype} array of shape {value.shape}"
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}"
    return f"{reprlib.repr(value)} ({type(value).__name__})"


def checked_results(method: str, results: Any, names: tuple[str, ...]) -> Any:
    is_whole = isinstance(results, (tuple, list)) and len(results) == len(names)
    if is_whole and isinstance(results[-1], (dict, Mapping)):
        return results
    problem = f"{method}() should return ({', '.join(names)}), but"
    if is_whole:
        raise ContractError(f"{problem} its info is {described(results[-1])}, not a dict")
    raise ContractError(f"{problem} it returned {described(results)}. {OLD_API}")


def one_number(name: str, value: Any) -> float:
    """An array that holds one will do."""
    if isinstance(value, (float, int, np.floating, np.bool_)):
        return float(value)
    array = _numbers(value)
    if array is None or array.size != 1:
        raise ContractError(f"step()'s {name} should be one number, but it is {described(value)}")
    return float(array.item())


def checked_observation(space: spaces.Space[Any], value: Any, name: str = "observation") -> Any:
    """The value in its space's own shape. A Box's bounds are not checked: few envs keep to them."""
    if isinstance(space, LeftOut):
        return space.low
    if isinstance(space, spaces.Dict):
        if not (isinstance(value, Mapping) and space.spaces.keys() <= value.keys()):
            came = f"has {list(value)}" if isinstance(value, Mapping) else f"is {described(value)}"
            raise ContractError(f"the {name} is declared with the keys {[*space]}, but it {came}")
        return {
            k: checked_observation(each, value[k], f"{name}[{k!r}]") for k, each in space.items()
        }
    if isinstance(space, spaces.Tuple):
        if not (isinstance(value, tuple | list | np.ndarray) and len(value) == len(space)):
            raise _mismatch(name, f"a Tuple of {len(space)}", f"is {described(value)}")
        return tuple(
            checked_observation(each, value[place], f"{name}[{place}]")
            for place, each in enumerate(space)
        )
    if space.shape is None:  # Text and OneOf
        if not space.contains(value):
            raise _mismatch(name, space, f"is {described(value)}")
        return value
    return _checked_array(space, space.shape, value, name)


def _checked_array(space: Any, shape: tuple[int, ...], value: Any, name: str) -> Array:
    array = _numbers(value)
    if array is None:
        raise _mismatch(name, space, f"is {described(value)}")
    if array.shape != shape:
        # Axes of length 1, or none at all, leave no doubt about which number is which.
        axes, given = ([n for n in each if n != 1] for each in (shape, array.shape))
        if given not in (axes, [np.prod(shape)]):
            raise _mismatch(name, space, f"has the shape {array.shape}, not {shape}")
        array = array.reshape(shape)
    if space.dtype.kind != "f" and array.dtype != space.dtype:
        with np.errstate(invalid="ignore"):
            whole = array.astype(space.dtype)
        if (spoiled := array[whole != array]).size:
            raise _mismatch(name, space, f"holds {spoiled[0]:g}, which {space.dtype} cannot")
        array = whole
    if not (isinstance(space, spaces.Box) or space.contains(array)):
        raise _mismatch(name, space, f"is {reprlib.repr(array.tolist())}")
    return array


def _numbers(value: Any) -> Array | None:
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O" and None not in array.flat:
            array = array.astype(float)
    except (ValueError, TypeError):  # such as rows of unequal lengths
        return None
    return array if array.dtype.kind in "biuf" else None


def _mismatch(name: str, declared: object, came: str) -> ContractError:
    if isinstance(declared, spaces.Box):  # its own text would list every bound
        declared = f"a {declared.dtype} Box of shape {declared.shape}"
    return ContractError(f"the {name} is declared as {declared}, but it {came}")
