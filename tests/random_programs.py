"""Writes random envs in the Python that the compiler takes. A seed always gives the same one."""

import random

HEADER = """
import math
import random
from collections import deque

import gymnasium
import numpy as np
from gymnasium import spaces

TABLE = np.arange(60).reshape(6, 10) * 7 % 11
PRICES = [1.5 * (n * 37 % 23) for n in range(200)]
MOVES = {0: (0, 1), 1: (1, 0), 2: (0, -1), 3: (-1, 0)}
WALLS = {(n % 5, n * 3 % 7) for n in range(12)}


class Fuzzed(gymnasium.Env):
    action_space = spaces.Discrete(4)
    observation_space = spaces.Box(-np.inf, np.inf, (14,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.y = self.np_random.uniform(-2, 2), 0.5
        self.i, self.j = int(self.np_random.integers(-5, 6)), 2
        self.flag, self.mode, self.last = False, "a", None
        self.vector = self.np_random.normal(size=3)
        self.grid = self.np_random.integers(0, 4, (3, 4))
        self.items, self.record = [1, 2, 3], {"p": 0.0, "q": 1.0}
        self.window, self.recent = deque(maxlen=3), []
        return self.observe(), {}

    def observe(self):
        plain = [self.x, self.y, self.i, self.j, self.flag, self.mode == "a", self.last or 0]
        sums = [sum(self.items), self.record["p"] - self.record["q"], self.grid.sum()]
        lists = sum(self.window) + len(self.recent)
        return np.array([*plain, *sums, *self.vector, lists], np.float32)
"""

# In a template, F is a float, I a whole number, B a truth value, V a vector and K a small constant.
FLOATS = """{F} + {F}; {F} - {F}; {F} * {F}; {F} / (1.5 + abs({F})); -({F}); ({F}) ** 2
float({I}); math.sin({F}); np.cos({F}); math.sqrt(abs({F})); np.exp(-abs({F}))
math.atan2({F}, 1.5); np.tanh({F}); min({F}, {F}); max({F}, {F}, 0.25); np.clip({F}, -1, 2)
{F} if {B} else {F}; ({I}) / 3; ({I}) * 0.5; self.vector[({I}) % 3]; PRICES[({I}) % 200]
np.linalg.norm({V}); np.dot({V}, {V}); ({V}).max(); np.mean({V})
self.record["p" if {B} else "q"]; sum(PRICES[({I}) % 7 :][:2]); math.log(2 + abs({F}))
self.np_random.random(); self.np_random.normal({F}, 0.5); random.uniform(-1, 1)
np.random.rand(); np.interp({F}, [-1, 0, 2], [3, 1, 4]); ({I} + 0.25) % 2.5
sum(self.window) / max(len(self.window), 1)"""
WHOLES = """{I} + {I}; {I} - {I}; ({I}) * ({I}) % 17; ({I}) // {K}; ({I}) % {K}; ({I}) % -{K}
abs({I}); ({I}) // (abs({I}) + 1); int({B}); min({I}, {I}); max({I}, {I}); {I} if {B} else {I}
({I}) & 6; ({I}) ^ 5; ({I}) >> 1; TABLE[({I}) % 6, ({I}) % 10]; self.grid[({I}) % 3][({I}) % 4]
len(self.recent); self.items[({I}) % 3 - 3]; MOVES[({I}) % 4][1]; (self.grid == ({I}) % 4).sum()
np.argmax(self.grid); len([n for n in range(6) if n > {I}])
sum(n * n for n in range(({I}) % 5)); sorted(self.items)[1]; self.grid[({I}) % 3].max()
TABLE[:, ({I}) % 8 :][0, 0]; self.items.count({I}); np.sign({I}); self.np_random.integers({K})
random.choice([1, 4, 9]); np.random.randint(-2, 3); len(np.argwhere(self.grid))
int(np.int8(({I}) % 100) * np.int8(5)); divmod({I}, {K})[0]
math.floor(3.3 * math.sin({F}) + 0.123)"""
TRUTHS = """{F} + 0.0137 < {F}; {I} == {I}; {I} != {I}; {I} <= {I} < {I}; not ({B})
({B}) and ({B}); ({B}) or ({B}); {I} in (1, 3, 4); (({I}) % 5, ({I}) % 7) in WALLS
{I} in self.items; self.mode != "b"; self.last is None; any(n > {I} for n in self.items)
bool(np.all({V} > -0.317)); {I} in self.recent; self.items == [1, 2, {I}]; random.random() < 0.3
({I}, {I}) < ({I}, 2)"""
VECTORS = """self.vector; ({V} + {V}); ({V} * ({F})); np.array([{F}, {F}, {I}], float)
np.roll({V}, {I} % 3); np.where({V} > 0.113, {V}, {F}); np.cumsum({V}); np.sort({V})
({V})[::-1]; (self.grid[:, ({I}) % 4] * 0.5); np.abs({V}); (np.eye(3)[({I}) % 3])
np.maximum({V}, {F}); (self.grid[:, :3] @ {V})"""
SIMPLE = """self.x = np.clip({F}, -9, 9); self.y = math.sin({F}); self.i = ({I}) % 19 - 9
self.j = int({I}) % 7; x = np.tanh({F}); i = ({I}) % 13; x, self.y = self.y, x
self.flag = bool({B}); reward += math.cos({F}); self.mode = "abc"[({I}) % 3]
self.last = int({I}) % 5 if {B} else None; self.vector = np.tanh({V})
self.vector[({I}) % 3] = math.sin({F}); self.vector *= -0.5
self.grid[({I}) % 3, ({I}) % 4] = ({I}) % 4; self.grid[self.grid == ({I}) % 4] = 1
self.grid[({I}) % 3] = self.grid[0]; self.items[({I}) % 3] = ({I}) % 9; self.items.reverse()
self.items = self.items[1:] + [({I}) % 9]; self.record["p"] = math.sin({F})
self.window.append(math.cos({F})); self.recent = (self.recent + [({I}) % 6])[-3:]
self.grid = self.grid[::-1].copy(); alias = self.items\\nalias[0] = ({I}) % 9
row = self.grid[({I}) % 3]\\nrow[1] = 3; random.shuffle(self.items)
if self.recent:\\n    self.recent.pop(0)
try:\\n    i = self.items[({I}) % 5]\\nexcept IndexError:\\n    i = 7"""
LEAVES = {
    "F": "self.x; self.y; x; 0.75; -1.25",
    "I": "self.i; self.j; i; action; 1; 3",
    "B": "self.flag; action == 1; i > 2",
    "V": "self.vector",
    "K": "2; 3; 5",
}
TEMPLATES = {"F": FLOATS, "I": WHOLES, "B": TRUTHS, "V": VECTORS, "K": LEAVES["K"]}


def _options(text):
    return [each.replace("\\n", "\n") for line in text.splitlines() for each in line.split("; ")]


def _indented(lines):
    return [f"    {line}" for line in lines]


class Writer:
    def __init__(self, seed):
        self.random, self.loops, self.has_helper = random.Random(seed), 0, False

    def filled(self, template, depth=2):
        first, *rest = template.split("{")
        return first + "".join(self.expression(each[0], depth) + each[2:] for each in rest)

    def expression(self, kind, depth):
        if depth == 0 or self.random.random() < 0.25:
            return self.random.choice(_options(LEAVES[kind]))
        if kind == "F" and self.has_helper and self.random.random() < 0.05:
            return self.filled("self.helper({F}, {I}, action)", depth - 1)
        return f"({self.filled(self.random.choice(_options(TEMPLATES[kind])), depth - 1)})"

    def block(self, count, depth, exits):
        return [line for _ in range(count) for line in self.statement(depth, exits)]

    def statement(self, depth, exits):
        kind = self.random.choice(
            ["simple"] * 5 + ["if", "if", "exit", "for", "while"][: 5 * depth]
        )
        if kind == "simple":
            return self.filled(self.random.choice(_options(SIMPLE))).splitlines()
        if kind == "exit":
            return [self.filled("if {B}:"), f"    {self.filled(self.random.choice(exits))}"]
        if kind == "if":
            yes, no = (_indented(self.block(2, depth - 1, exits)) for _ in range(2))
            return [self.filled("if {B}:"), *yes, *self.random.choice([[], ["else:", *no]])]
        self.loops += 1
        n, body = f"n{self.loops}", self.block(2, depth - 1, [*exits, "break", "continue"])
        if kind == "for":
            over = self.random.choice(
                ["range(2)", "range(({I}) % 4)", "range(abs(self.i))", "self.recent[:]"]
            )
            return [self.filled(f"for i in {over}:"), *_indented(body)]
        test = self.filled(f"while {n} < 4 and {{B}}:")
        return [f"{n} = 0", test, f"    {n} += 1", *_indented(body)]

    def source(self):
        helper = ["reward = 0.0", *self.block(2, 1, ["return math.sin({F})"]), "return x"]
        self.has_helper = True
        ending = "return self.observe(), reward, {B} and i == 3, False, dict(seen={I})"
        step = [
            "x, i, reward = self.y, self.j, 0.0",
            *self.block(6, 2, [ending]),
            self.filled(ending),
        ]
        methods = [
            *("def helper(self, x, i, action):", *_indented(helper)),
            *("def step(self, action):", *_indented(step)),
        ]
        return HEADER + "\n".join(_indented(methods)) + "\n"


def source_of(seed):
    return Writer(seed).source()
