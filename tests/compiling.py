"""Helpers for the compiler's tests."""

import textwrap
from itertools import count
from pathlib import Path

from walker_tui.compiler.check import compare_with_python
from walker_tui.compiler.compiling import compile_env
from walker_tui.config.request import Request, from_values
from walker_tui.host.making import describe

PREAMBLE = """\
import collections, copy, dataclasses, enum, itertools, math, random, time
import gymnasium
import numpy as np
from gymnasium import spaces
"""
_numbers = count()


def facts_of(env, **settings):
    return describe(Request(from_values({"env": env, **settings}, "a test")).recipe())


def compiled(env, **settings):
    return compile_env(facts_of(env, **settings))


def saved(source, name="Env"):
    """The name of an env that is written to a new file."""
    path = Path(f"env_{next(_numbers)}.py").resolve()
    path.write_text(source)
    return f"{path}:{name}"


def env_with(step, reset="pass", top="", init="pass", actions="spaces.Discrete(5)"):
    """`step` may use `a`, and leaves in `out` up to 24 numbers to observe."""
    init, reset, step = (textwrap.indent(textwrap.dedent(x), " " * 8) for x in (init, reset, step))
    return saved(f"""{PREAMBLE}{textwrap.dedent(top)}
class Env(gymnasium.Env):
    observation_space = spaces.Box(-np.inf, np.inf, (24,), np.float32)
    action_space = {actions}

    def __init__(self):
{init}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t = 0
{reset}
        return np.zeros(24, np.float32), {{}}

    def step(self, a):
        rng, out, info = self.np_random, [], {{}}
        self.t += 1
{step}
        seen = np.zeros(24, np.float32)
        seen[: len(out)] = out
        return seen, 0.0, self.t == 20, False, info
""")


def differences(device, kind, tolerance=1e-5):
    return [each for each in compare_with_python(device, kind, tolerance) if each.differing]
