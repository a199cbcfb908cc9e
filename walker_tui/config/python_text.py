"""The RL Zoo writes some settings as Python. This reads them without running anything."""

import ast
from typing import Any

LONGEST = 10_000


def read_python(text: str) -> Any:
    """Literals and `dict(...)`. A name, such as `nn.ReLU`, stays text. Else it is a ValueError."""
    if len(text) > LONGEST:
        raise ValueError(f"it may have at most {LONGEST:,} characters")
    try:
        return _value(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(
            "only literals, names and dict(...) are read, and no code is run"
        ) from error


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Call(func=ast.Name(id="dict"), args=[], keywords=keywords):
            return {each.arg: _value(each.value) for each in keywords}
        case ast.Dict(keys=keys, values=values):
            return {_value(key): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [*map(_value, items)]
        case ast.Name() | ast.Attribute():
            return ast.unparse(node)
        case None:
            raise ValueError("**")
    return ast.literal_eval(node)
