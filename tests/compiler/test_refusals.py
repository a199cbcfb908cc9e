import linecache
import re

import pytest
from compiling import compiled, differences, env_with
from helpers import opened

from walker_tui.compiler.refusal import Unsupported

# The env, what the refusal says, and what is on the line that it names.
REFUSED = [
    (dict(step="time.sleep(0)"), "a call of `time.sleep`", "sleep"),
    (dict(step="x = time.time()\nout = [x > 0]"), "the time of day", "time.time"),
    (
        dict(step="out = [np.unique([a, rng.random()])[0]]"),
        "`numpy.unique`",
        "unique",
    ),
    (dict(step="out = [len(str(rng.random()))]"), "text that is made", "str("),
    (dict(step="out = [np.zeros(self.t).size]"), "`numpy.zeros` of numbers that change", "zeros"),
    (dict(step="with open(__file__):\n    pass"), "`with open", "with"),
    (dict(top="N = 0", step="global N\nN += 1"), "the variable `N`, which all copies", "N += 1"),
    (dict(top="LOG = []", step="LOG.append(1)"), "`LOG`, which all copies", "def step"),
    (dict(step="Env.calls = 1"), "`Env.calls`, which all copies", "calls"),
    (dict(reset="np.random.seed(42)", step="out = [np.random.rand()]"), "a seed other than", "42"),
    (
        dict(init="self.odds = np.random.rand(5)", step="out = [self.odds[a]]"),
        "a constructor",
        "__init__",
    ),
    (
        dict(init="self.hard = random.random() < 0.2", step="out = [self.hard]"),
        "each copy different",
        "__init__",
    ),
    (dict(step="random.shuffle(np.eye(2))"), "which Python would duplicate", "shuffle"),
    (dict(step="out = [rng.zipf(2)]"), "the random generator's `zipf`", "zipf"),
    (
        dict(top="def f(n):\n    return n and f(n - 1)", step="out = [f(self.t)]"),
        "calls that go",
        "f(n - 1)",
    ),
    (dict(top="f = eval('lambda x: x')", step="out = [f(a)]"), "source cannot be found", "f(a)"),
    (dict(step="out = [np.sum(np.ones((99, 99)) * a)]"), "9,801 numbers that change", "ones"),
    (dict(step="out = [sum([math.sin(a + n) for n in range(10**5)])]"), "this much code", "sin"),
    (
        dict(step="out = [sum([sum([a * n % m for n in range(99)]) for m in range(2, 99)])]"),
        "this much code",
        "",
    ),
    (
        dict(
            reset="self.a = self.b = np.zeros(2)\nself.c = [self.a]",
            step="self.a += 1\nout = self.c[0]",
        ),
        "an object that may have two names",
        "self.a += 1",
    ),
]


@pytest.mark.parametrize(("env", "construct", "code"), REFUSED, ids=[each[1] for each in REFUSED])
@pytest.mark.slow
def test_a_refusal_names_the_construct_the_file_and_the_line(env, construct, code):
    with pytest.raises(Unsupported, match=re.escape(construct)) as caught:
        compiled(name := env_with(**env))
    assert caught.value.place.file == name.rpartition(":")[0]
    assert code in linecache.getline(*caught.value.place)
    assert "\n" not in str(caught.value)


def test_a_physics_engine_is_refused_at_the_envs_own_line():
    with pytest.raises(Unsupported, match=r"Box2D.*\(lunar_lander.py, line \d+\)"):
        compiled("LunarLander-v3")


def test_a_constructor_may_draw_what_reset_replaces():
    env = env_with(
        init="self.x = random.random()", reset="self.x = 1", step="self.x += a\nout = [self.x]"
    )
    assert not differences(opened(), compiled(env))


def test_an_info_that_cannot_be_compiled_is_left_out_and_named():
    program = compiled(env_with('info = {"at": time.time(), "t": self.t, "text": f"{a}"}')).program
    assert (program.info_names, [*program.lost_info]) == (["t"], ["at"])


@pytest.mark.parametrize(
    ("step", "what"),
    [
        ("out = [(2**62 * int(a)) % 7]", "errors"),
        (
            "out = [sum([2**62 + self.t] * 2) % 7]",
            "observation",
        ),  # Python's ints do not overflow
        ("for _ in range(4):\n    self.big += self.big\nout = [self.t > 99 and self.big]", "state"),
        ("if a == 1:\n    self.other = self.own\nself.own[0] += 1\nout = self.other", "errors"),
        ("out = [np.arange(6)[a + 2 : a + 5].sum()]", "errors"),
    ],
)
@pytest.mark.slow
def test_the_check_finds_a_kernel_that_differs(step, what):
    kind = compiled(env_with(step, reset="self.big, self.own, self.other = 1, [0], [0]"))
    assert any(each.name.startswith(what) for each in differences(opened(), kind))
