"""Each env is compiled, and its kernel is stepped against Python."""

import pytest
from compiling import PREAMBLE, compiled, differences, env_with, saved
from helpers import opened

POINT = """
@dataclasses.dataclass
class Point:
    x: int
    y: int = 0
    tags: list = dataclasses.field(default_factory=list)

    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)

    @property
    def size(self):
        return abs(self.x) + abs(self.y)

class Turn(enum.Enum):
    LEFT, RIGHT, BACK = 0, 1, 2

class Cell(enum.IntEnum):
    EMPTY, WALL = 0, 1

Pair = collections.namedtuple("Pair", "first second", defaults=[7])
"""

pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered")  # one case means it

CASES = {
    "whole numbers": dict(
        step="""
        n = int(a) - 2
        self.state = (self.state * 1103515245 + 12345) % 2**31
        out = [n // 2, n % 3, n % -3, -7 // (n or 1)]
        out += [n**2, 2 ** int(a), ~n, n << 2, self.state % 97]
        out += [np.uint8(a) * np.uint8(100), np.int8(n), round(n / 2), int(n * 0.7), True + (n > 0)]
        """,
        reset="self.state = int(self.np_random.integers(1000))",
    ),
    "doubles flip in the same step as Python's": dict(
        step="""
        self.time += 0.1
        self.single = self.single + np.float32(0.1)
        out = [self.time >= 1.0, self.single >= 0.7]
        out += [self.time % 0.1, self.time // 0.1, round(self.time, 1)]
        """,
        reset="self.time, self.single = 0.0, np.float32(0)",
    ),
    "math": dict(
        step="""
        x = rng.uniform(0.1, 0.9)
        out = [math.asin(x), math.log(x, 3), math.hypot(x, 1, 2), math.copysign(2, x - 0.5), x**2.5]
        out += [math.ceil(5 * x), math.degrees(x), math.isclose(x, 0.5, abs_tol=0.1), math.erf(x)]
        out += [math.dist((x, 0), (0, 1)), math.fmod(-5 * x, 2)]
        out += [math.prod([x, a]), pow(x, 3), math.inf > x]
        """
    ),
    "early returns and helpers": dict(
        top="""
        def grade(x, *, bonus=0):
            for limit, points in ((0.2, 1), (0.5, 2)):
                if x < limit:
                    return points + bonus
            return None

        def scaled_by(factor):
            return lambda x: factor * x
        """,
        step="""
        total = 0
        def add(n):
            nonlocal total
            total += n
        points = grade(rng.random(), bonus=a)
        if points is not None:
            add(points)
        out = [total, scaled_by(a)(3), self.__class__.__name__ == "Env", getattr(self, "absent", 4)]
        """,
    ),
    "loops that stay loops": dict(
        step="""
        n, steps = 20 + self.t + int(a), 0
        while n != 1:
            n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
            if steps == 30:
                break
        else:
            steps = -steps
        x = 1.0
        for _ in range(5000):
            x += 0.001 * math.sin(x + a)
        for tries in range(1000):
            if rng.random() < 0.2:
                break
        inner = 0
        for i in range(self.t):
            j = i
            while j > a:
                j, inner = j - 2, inner + 1
        out = [steps, x, tries, inner]
        """
    ),
    "rejection sampling": dict(
        reset="""
        self.walls = []
        while len(self.walls) < 5:
            cell = (random.randint(0, 3), random.randint(0, 3))
            if cell not in self.walls:
                self.walls.append(cell)
        self.goal = np.array(self.walls[0])
        while tuple(self.goal) in self.walls:
            self.goal = self.np_random.integers(0, 4, size=2)
        """,
        step="out = [*self.walls[a], *self.goal, len(self.walls)]",
    ),
    "lists that shrink, slide and filter": dict(
        reset="self.coins, self.window, self.log = [0, 2, 3, 4], [], []",
        step="""
        if a in self.coins:
            self.coins.remove(a)
        self.window.append(float(a))
        if len(self.window) > 6:
            self.window.pop(0)
        self.log.append((self.t, f"did {a}"))
        odd = [n for n in self.coins if n % 2]
        out = [len(self.coins), sum(self.coins)]
        out += [np.mean(self.window), max(self.window), self.window[-1]]
        out += [random.choice(odd) if odd else -1]
        out += [min(self.coins, key=lambda n: abs(n - a), default=9)]
        out += [np.std(self.window), sum(self.window[-3:]), sorted(self.window)[0]]
        """,
    ),
    "a set that grows": dict(
        reset="self.seen = set()",
        step="""
        is_new = (a, self.t % 2) not in self.seen
        self.seen.add((a, self.t % 2))
        self.seen.discard((a + 1, 0))
        out = [is_new, len(self.seen)]
        """,
    ),
    "dicts and strings": dict(
        top="""
        NAMES = ["up", "down", "left", "right", "stay"]
        MOVES = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}
        MAP = ["#..#.", ".#..#", "..G.."]
        """,
        reset="self.counts, self.facing = dict.fromkeys(NAMES, 0), None",
        step="""
        name = NAMES[a]
        self.counts[name] += 1
        if name.startswith(("l", "r")):
            self.facing = name.upper()
        match name:
            case "up" | "down":
                kind = 1
            case _:
                kind = 0
        out = [*MOVES.get(name, (0, 0)), *self.counts.values(), self.facing == "LEFT", kind]
        out += [MAP[self.t % 3][a] in "#G", self.counts[max(self.counts, key=self.counts.get)]]
        info = {"name": name, "count": self.counts[name], "inner": {"t": self.t}}
        if a == 2:
            info["rare"] = True
        """,
    ),
    "classes": dict(
        top=POINT,
        init="self.points = [Point(0), Point(1, 1)]",
        reset="""
        self.here, self.turn = Point(0), Turn.LEFT
        for each in self.points:
            each.x = 0
        """,
        step="""
        self.here = self.here + Point(int(a) - 2, y=1)
        self.points[a % 2].x += 1
        self.turn = Turn(a % 3) if a else self.turn
        pair = Pair(a)._replace(second=self.t)
        twin = copy.deepcopy(self.points)
        twin[0].x = 99
        out = [self.here.size, self.here == Point(0, 2)]
        out += [twin[1].x]
        out += [self.points[0].x, self.points[1].x]
        out += [self.turn.value, self.turn is Turn.BACK, a == Cell.WALL, pair.first + pair[1]]
        """,
    ),
    "two names for one object": dict(
        init="self.start, self.buffer = [0, 0], np.zeros(4)\nself.front = self.buffer[:2]",
        reset="self.place = self.start",  # a common slip: the start moves too
        step="""
        if a == 4:
            self.place = [5, 5]
        self.place[0] += 1
        self.front += a
        out = [*self.place, *self.start, *self.buffer]
        """,
    ),
    "a copy that is only kept": dict(
        reset="self.board = np.zeros(5)",
        step="self.board[a] += 1\nself.shown = self.board\nout = self.shown",
    ),
    "what lasts from one episode to the next": dict(
        init="self.episodes, self.layout = 0, None",
        reset="""
        self.episodes += 1
        if self.layout is None:
            self.layout = self.np_random.permutation(5)
        """,
        step="""
        if not hasattr(self, "best"):
            self.best = 0
        self.best = max(self.best, self.t + a)
        out = [self.episodes, self.layout[a], self.best]
        """,
    ),
    "arrays": dict(
        reset="self.grid = self.np_random.integers(0, 3, (4, 5)).astype(np.int8)",
        step="""
        self.grid[self.t % 4][a] += 1
        self.grid[self.grid > 3] = 0
        self.grid[[0, 1], [a, 4 - a]] = [1, 2]
        rows, columns = np.where(self.grid == 0)
        empty = np.argwhere(self.grid == 0)
        padded = np.pad(self.grid, 1, constant_values=9)
        out = [*padded[self.t % 4 : self.t % 4 + 3, a : a + 3].sum(0)]
        out += [*np.rot90(self.grid, a)[0, :2]]
        out += [len(rows), np.trace(self.grid), self.grid.T[a].any(), np.count_nonzero(self.grid)]
        out += [*np.unravel_index(self.grid.argmax(), self.grid.shape)]
        out += [self.grid[self.grid > 1].sum()]
        if len(empty):
            out += [*empty[rng.integers(len(empty))], columns[-1]]
        else:
            out += [0, 0, 0]
        """,
    ),
    "linear algebra": dict(
        step="""
        m, v = rng.normal(size=(3, 3)) + 4 * np.eye(3), rng.normal(size=3).astype(np.float32)
        out = [*np.linalg.solve(m, v), np.linalg.det(m)]
        out += [*np.cross(v, m[0]), v @ m @ v, np.linalg.norm(v, 1)]
        out += [*np.diff(np.concatenate([v, [a]])), np.outer(v, v).var()]
        out += [np.median(v), *np.argsort(v)]
        out += [np.digitize(v[0], [-1, 0, 1])]
        out += [np.polyval([1, 2, 3], v[1]), np.allclose(v, 0, atol=1)]
        """
    ),
    "large tables": dict(
        top="""
        PRICES = np.random.default_rng(0).normal(size=(200_000, 3)).cumsum(0)
        LISTED = PRICES[:5000, 0].tolist()
        COSTS = {(x, y): x * y % 7 for x in range(60) for y in range(60) if x != y}
        """,
        reset="self.day = int(self.np_random.integers(10, 199_000))",
        step="""
        self.day += 1
        out = [*PRICES[self.day - 4 : self.day, 1], *PRICES[self.day], LISTED[self.day % 5000]]
        out += [PRICES[max(0, self.t - 5) : self.t, 0].mean()]
        out += [COSTS.get((self.day % 60, self.t), -1)]
        """,
    ),
    "errors that are caught": dict(
        step="""
        try:
            value = [10, 20, 30][a] // (int(a) - 1)
        except IndexError:
            value = -1
        except ZeroDivisionError:
            value = -2
        else:
            value += 100
        if not self.action_space.contains(a):
            raise ValueError(f"no action {a}")
        out = [value]
        """
    ),
    "generators": dict(
        top="""
        def neighbours(x):
            for step in (-1, 1):
                if 0 <= x + step < 5:
                    yield x + step
        """,
        step="""
        row = [3, 1, 4, 1, 5]
        out = [sum(row[n] for n in neighbours(a))]
        out += [next((n for n in range(5) if row[n] > a + 1), -1)]
        out += [all(n < 5 and row[n] for n in (a, a + 1)), *map(abs, (a - 2, -1))]
        out += [sum(i * x * y for i, (x, y) in enumerate(zip(row, reversed(row))) if i != a)]
        first, *rest = sorted(row, key=lambda n: (abs(n - a), n), reverse=True)
        out += [first, rest[-1]]
        """,
    ),
    "what stays with the Python env": dict(
        top="import logging, warnings",
        step="""
        assert a < 5, open("no such file")
        logging.getLogger().debug("step %d", self.t)
        self.began, self.text = time.time(), "took {:.1f}".format(a)
        if self.t > 100:
            print(self.text)
            warnings.warn("late")
        out = [a]
        """,
    ),
    "every kind of generator": dict(
        init="self.own, self.plain = np.random.default_rng(3), random.Random(3)",
        top="from random import gauss\nfrom numpy.random import poisson",
        reset="np.random.seed(seed)\nrandom.seed(seed)\nself.fresh = np.random.RandomState(seed)",
        step="""
        out = [self.own.random(), self.plain.randrange(2, 20, 3), self.fresh.randn(), gauss(0, 1)]
        out += [poisson(3 + a), self.action_space.sample(), rng.choice(3, p=[0.2, 0.3, 0.5])]
        out += [*rng.choice(9, 3, replace=False), rng.beta(2, 3), rng.binomial(a, 0.5)]
        """,
    ),
    "one seed gives the same numbers twice": dict(
        init="self.kept = {'noise': np.random.default_rng()}",
        reset="""
        level = self.np_random.integers(1_000_000)
        self.first, self.second = np.random.default_rng(level), np.random.default_rng(level)
        """,
        step="out = [self.first.random() == self.second.random(), self.kept['noise'].random()]",
    ),
    "a queue of jobs that change": dict(
        reset="self.queue, self.serving = [], None",
        step="""
        if len(self.queue) < 4:
            self.queue.append({"work": 1 + a})
        if self.serving is None:
            self.serving = self.queue.pop(0)
        for job in self.queue:
            job["work"] += 1
        self.serving["work"] -= 3
        if self.serving["work"] <= 0:
            self.serving = None
        out = [sum(job["work"] for job in self.queue), self.serving is None]
        """,
    ),
    "counts of visits": dict(
        reset="self.visits, self.seen = collections.defaultdict(int), {(0, 0): 0}",
        step="""
        self.visits[self.t % 3 + a] += 1
        self.seen[a, self.t % 2] = self.seen.get((a, self.t % 2), 0) + 1
        out = [self.visits[self.t % 3 + a], len(self.visits), sum(self.seen.values())]
        """,
    ),
    "a window that follows a guarded move": dict(
        reset="self.place = np.array([0, 0])",
        step="""
        if a:
            self.place = np.clip(self.place + [a % 2, a // 3], 0, 5)
        x, y = self.place
        out = np.arange(64).reshape(8, 8)[x : x + 3, y : y + 3].ravel()
        """,
    ),
    "a snake, whose loop over its body stays a loop": dict(
        reset="self.body = [(0, 0)]",
        step="""
        self.body.insert(0, (self.t % 10, int(a)))
        if a < 2:
            self.body.pop()
        grid = np.zeros((10, 10))
        for place, (x, y) in enumerate(self.body[:2]):
            grid[x, y] -= place
        for x, y in self.body:
            grid[x, y] += 1
        out = collections.OrderedDict(rows=grid.sum(1))["rows"]
        """,
    ),
    "finally": dict(
        top="""
        def tried(env, a):
            try:
                if a > 2:
                    return a
                env.calls += 10
            finally:
                env.calls += 1
            return -1
        """,
        reset="self.calls = 0",
        step="out = [tried(self, a), self.calls]",
    ),
    "an action that is changed in place": dict(
        actions="spaces.Box(-1, 1, (2,))", step="a *= 2\nout = a"
    ),
    "composite actions": dict(
        top="DIALS = spaces.MultiDiscrete([3, 4], start=[1, -1])",
        actions="spaces.Dict(push=spaces.Box(-2, 2, (2,)), dials=DIALS, on=spaces.MultiBinary(2))",
        step='out = [*a["push"], *a["dials"], *a["on"]]',
    ),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_the_kernel_does_what_python_does(name):
    assert not differences(opened(), compiled(env_with(**CASES[name])))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["whole numbers", "loops that stay loops", "large tables"])
def test_it_does_so_on_every_device_and_shape(any_device, name):
    assert not differences(any_device, compiled(env_with(**CASES[name])))


@pytest.mark.parametrize(
    "wrappers",
    [
        [{"FrameStackObservation": {"stack_size": 3}}, "FlattenObservation"],
        [
            {"RescaleAction": {"min_action": -1, "max_action": 1}},
            "ClipAction",
            "TimeAwareObservation",
        ],
        [{"ClipReward": {"min_reward": -3}}, {"TimeLimit": {"max_episode_steps": 9}}],
        [{"StickyAction": {"repeat_action_probability": 0.3}}, "RecordEpisodeStatistics"],
        [{"DelayObservation": {"delay": 2}}, {"MaxAndSkipObservation": {"skip": 3}}],
    ],
)
@pytest.mark.slow
def test_wrappers_are_compiled_with_the_env(wrappers):
    assert not differences(opened(), compiled("Pendulum-v1", wrappers=wrappers), 1e-4)


def test_a_wrapper_of_ones_own_around_a_made_env_is_compiled():
    source = f"""{PREAMBLE}
def Env():
    return gymnasium.wrappers.TransformReward(gymnasium.make("CartPole-v1"), lambda r: 2 * r)
"""
    kind = compiled(saved(source))
    assert kind.may_truncate  # its time limit is inside the wrapper
    assert not differences(opened(), kind)


def test_generators_with_one_seed_agree_as_the_real_ones_do():
    kind = compiled(env_with(**CASES["one seed gives the same numbers twice"]))
    assert all(step.observation[0] == 1 for step in kind.recording.steps)
