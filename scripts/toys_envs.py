"""Tiny envs whose best returns are known. scripts/toys.py trains on them.

Each is registered as `toys/Name-v0`. Its best return is the same from every start.
"""

import gymnasium
import numpy as np
from gymnasium import spaces

TOYS: dict[str, type["Toy"]] = {}
Outcome = tuple[float, bool]  # the reward, and whether the episode is over


class Toy(gymnasium.Env):
    best: float
    limit: int  # of an episode's steps
    steps = 200_000  # to train for

    def __init_subclass__(cls) -> None:
        TOYS[cls.__name__] = cls
        gymnasium.register(f"toys/{cls.__name__}-v0", cls, max_episode_steps=cls.limit)

    def start(self) -> None:
        self.place = 0

    def move(self, action) -> Outcome:
        raise NotImplementedError

    def observe(self):
        return np.array(self.place, np.float32, ndmin=1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.start()
        return self.observe(), {}

    def step(self, action):
        reward, is_over = self.move(action)
        return self.observe(), float(reward), bool(is_over), False, {}


class Line(Toy):
    """Each place on a line pays once. The player cannot see where it has been."""

    observation_space, action_space = spaces.Box(-10, 10, (1,)), spaces.Discrete(2)
    best, limit, steps = 10, 10, 400_000

    def start(self) -> None:
        self.place, self.paid = 0, set()

    def move(self, action) -> Outcome:
        self.place += 1 if action else -1
        is_new = self.place not in self.paid
        self.paid.add(self.place)
        return is_new, False


class Quiz(Toy):
    """Eight questions with four answers each. The rewards are tiny and noisy."""

    observation_space, action_space = spaces.Discrete(6), spaces.Discrete(4)
    best, limit = 8e-5, 8

    def start(self) -> None:
        self.questions = self.np_random.integers(6, size=self.limit + 1).tolist()
        noise = self.np_random.normal(size=self.limit)
        self.noise = (noise - noise.mean()).tolist()

    def move(self, action) -> Outcome:
        is_right = action == self.questions.pop() % 4
        return 1e-5 * (is_right + self.noise.pop()), not self.noise

    def observe(self):
        return self.questions[-1]


class Corridor(Toy):
    """Only the door at the far end pays."""

    observation_space, action_space = spaces.Box(0, 15, (1,)), spaces.Discrete(2)
    best, limit = 1, 50

    def move(self, action) -> Outcome:
        self.place = max(self.place + (1 if action else -1), 0)
        return self.place == 15, self.place == 15


class Maze(Toy):
    """Every step costs 1,000, until the way around a wall is found."""

    observation_space, action_space = spaces.Box(0, 4, (2,)), spaces.Discrete(4)
    best, limit = -10_000, 60
    WALL, MOVES = ((2, 0), (2, 1), (2, 2)), ((1, 0), (-1, 0), (0, 1), (0, -1))

    def start(self) -> None:
        self.place = (0, 0)

    def move(self, action) -> Outcome:
        (x, y), (right, up) = self.place, self.MOVES[action]
        ahead = (x + right, y + up)
        if min(ahead) >= 0 and max(ahead) <= 4 and ahead not in self.WALL:
            self.place = ahead
        return -1000, self.place == (4, 0)


class Offer(Toy):
    """30 at once, or else 1 for each step until the time is up."""

    observation_space, action_space = spaces.Box(0, 1, (1,)), spaces.Discrete(2)
    best, limit = 30, 20

    def move(self, action) -> Outcome:
        self.place += 1
        return (30, True) if action and self.place == 1 else (1, False)

    def observe(self):
        return np.float32([self.place == 0])


class Ridge(Toy):
    """A long walk along a ridge in gusts of wind. Each step pays, and a fall ends it."""

    observation_space, action_space = spaces.Box(-2, 2, (1,)), spaces.Discrete(3)
    best, limit = 1000, 1000

    def move(self, action) -> Outcome:
        self.place += 0.1 * (self.place + 2 * (int(action) - 1) + self.np_random.uniform(-1, 1))
        return 1, abs(self.place) > 1


class Aim(Toy):
    """Ten shots at targets that are in plain view. A miss costs its square."""

    observation_space = action_space = spaces.Box(-1, 1, (2,))
    best, limit = 0, 10

    def start(self) -> None:
        self.targets = self.np_random.uniform(-0.8, 0.8, (self.limit + 1, 2)).tolist()

    def move(self, action) -> Outcome:
        (x, y), (shot_x, shot_y) = self.targets.pop(), action.tolist()
        return -((shot_x - x) ** 2) - (shot_y - y) ** 2, False

    def observe(self):
        return np.float32(self.targets[-1])


class Dock(Toy):
    """A boat must find a small dock, which pays very little."""

    observation_space, action_space = spaces.Box(-1, 1, (2,)), spaces.Box(-1, 1, (2,))
    best, limit = 1e-3, 40

    def start(self) -> None:
        self.place = [0.0, 0.0]

    def move(self, action) -> Outcome:
        moves = zip(self.place, action.tolist(), strict=True)
        x, y = self.place = [min(max(place + 0.15 * push, -1), 1) for place, push in moves]
        has_docked = abs(x - 0.6) < 0.15 and abs(y + 0.6) < 0.15
        return 1e-3 * has_docked, has_docked


class Heater(Toy):
    """A long, well-paid shift, whose pay falls as a draughty room leaves its temperature."""

    observation_space, action_space = spaces.Box(0, 40, (2,)), spaces.Box(0, 4, (1,))
    best, limit, steps = 3e6, 300, 300_000

    def start(self) -> None:
        self.place = [20.0, 1.0]  # the temperature, and what the next draught will take

    def move(self, action) -> Outcome:
        temperature, draught = self.place
        temperature = min(max(temperature + float(action[0]) - draught, 0), 40)
        self.place = [temperature, self.np_random.uniform(0, 2)]
        return 1e4 / (1 + (temperature - 20) ** 2), False


# These two were written after the settings had been chosen.


class Fetch(Toy):
    """A key lies at one end of a hall, and the lock that pays at the other."""

    observation_space, action_space = spaces.Box(0, 7, (2,)), spaces.Discrete(3)
    best, limit = 500, 40

    def start(self) -> None:
        self.place = (int(self.np_random.integers(1, 7)), False)

    def move(self, action) -> Outcome:
        x, has_key = self.place
        x = min(max(x + int(action) - 1, 0), 7)
        self.place = (x, has_key or x == 0)
        return 500 * (self.place == (7, True)), self.place == (7, True)


class Putt(Toy):
    """Twelve taps on a ball. Only its distance from the hole after the last one counts."""

    observation_space, action_space = spaces.Box(-5, 12, (2,)), spaces.Box(-1, 1, (1,))
    best, limit = 0, 12

    def start(self) -> None:
        self.place = (self.np_random.uniform(-2, 2), self.limit)

    def move(self, action) -> Outcome:
        x, taps = self.place = (self.place[0] + 0.25 * float(action[0]), self.place[1] - 1)
        return 0 if taps else -0.01 * abs(x), not taps
