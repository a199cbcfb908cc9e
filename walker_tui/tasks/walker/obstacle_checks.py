"""Our Hardcore against Gymnasium's: its courses, and single steps at each kind of obstacle."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from walker_tui.arrays import Array
from walker_tui.cl.device import Device
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.cl.physics.box2d import EDGE_BITS
from walker_tui.engine.validation.finding import Finding
from walker_tui.engine.validation.twin import SOME_SEED, TwinSteps, envs_at, record_twin
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.host.making import make_env
from walker_tui.tasks.walker.checks import ANGLES, FLAGS, LIDAR, SPEEDS, check_resets, noisy_walk
from walker_tui.tasks.walker.device_env import FAR_AWAY, TERRAIN_POINTS
from walker_tui.tasks.walker.obstacles import (
    CELL,
    KINDS,
    Obstacle,
    obstacles_in,
    place_of,
    read_boxes,
)

COURSES = 600
STATES = 12_000
LONGEST_EPISODE = 100
LEAST_TOUCHES = 50  # with fewer, a kind counts as unchecked
SETTLING_STEPS = 4  # for the joints, which a reset leaves apart


class DroppedAtObstacle(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Starts above an obstacle, since Gymnasium's own controller never gets past the first."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        walker: Any = self.unwrapped
        random, boxes = self.np_random, read_boxes(walker)
        for _ in range(SETTLING_STEPS):
            walker.step(np.zeros(4))
        obstacle = obstacles_in(boxes)[random.integers(8)]
        x = random.uniform(obstacle.left - 1, obstacle.right)
        points = np.array([walker.terrain_x, walker.terrain_y]).T
        near = [*points[abs(points[:, 0] - x) < 1, 1]]
        near += [top for left, _, right, top in boxes if left - 0.6 < x < right + 0.6]
        shift = (x - walker.hull.position.x, max(near) + 0.1 - walker.terrain_y[0])
        speed = random.uniform(0, 3)
        for body in (walker.hull, *walker.legs):
            body.position += shift
            body.linearVelocity += (speed, 0)
        return walker.step(np.zeros(4))[0], {}


def record_drops(kind: DeviceEnv, count: int) -> TwinSteps:
    return record_twin(kind, count, LONGEST_EPISODE, noisy_walk, DroppedAtObstacle)


def check_hardcore(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    yield from check_resets(device, kind, limit=0.15)  # stairs make courses' heights wander
    yield from check_courses(device, kind)
    yield from check_obstacles(device, kind, record_drops(kind, STATES))


def _obstacles(stored_boxes: Array) -> list[Obstacle]:
    return obstacles_in(stored_boxes[stored_boxes[:, 0] < FAR_AWAY])


def _survey(terrains: Array, courses: Array) -> tuple[Counter[str], set[object], Counter[int]]:
    """The obstacles by kind, their exact shapes, and the cells of grass between them."""
    kinds: Counter[str] = Counter()
    shapes: set[object] = set()
    grass: Counter[int] = Counter()
    for heights, boxes in zip(terrains, courses, strict=True):
        previous_end = 0
        for kind, left, right in _obstacles(boxes):
            first, end = round(left / CELL), round(right / CELL)
            kinds[kind] += 1
            grass[first - previous_end] += 1
            previous_end = end
            if end < TERRAIN_POINTS:
                own = boxes[(boxes[:, 0] >= left) & (boxes[:, 2] <= right)]
                numbers = [
                    own - [left, heights[first]] * 2,
                    heights[first : end + 1] - heights[first],
                ]
                shapes.add(tuple(np.rint(np.concatenate(numbers, axis=None) / CELL * 100)))
    return kinds, shapes, grass


def check_courses(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    walkers = SteppedEnvs(device, kind, COURSES, SOME_SEED)
    walkers.observe()
    state, stock = walkers.state(), []
    with make_env(kind.facts.recipe) as env:
        for seed in range(COURSES):
            env.reset(seed=seed)
            stock.append(kind.read_twin(env))
    kinds, shapes, grass = _survey(state["terrain"], state["boxes"])
    stock_kinds, stock_shapes, stock_grass = _survey(
        *(np.array([each[name] for each in stock]) for name in ("terrain", "boxes"))
    )

    section = f"Obstacles against Gymnasium's, over {COURSES} courses of each"
    label = f"shapes that only one side has, of Gymnasium's {len(stock_shapes)}"
    yield Finding(section, label, len(shapes ^ stock_shapes), 0)
    differing = ((grass - stock_grass) + (stock_grass - grass)).total() / stock_grass.total()
    yield Finding(section, "lengths of grass, share that differ", differing, 0.1)
    for name in KINDS:
        label = f"{name}: {kinds[name]:,} against {stock_kinds[name]:,}"
        yield Finding(section, label, abs(kinds[name] / stock_kinds[name] - 1), 0.1)


def check_obstacles(device: Device, kind: DeviceEnv, stock: TwinSteps) -> Iterator[Finding]:
    walkers = envs_at(device, kind, stock)
    section = f"One step against Box2D, from {len(stock.action):,} of its states at obstacles"
    # A ray that grazes a corner may round to either side of it.
    rays_off = np.abs(walkers.observe() - stock.observation)[:, LIDAR] > 1e-3
    yield Finding(section, "lidar, share of rays that differ", float(rays_off.mean()), 1e-4)

    after, states = walkers.step(stock.action), stock.states
    falls = int(stock.terminated.sum())
    differing = int((after.terminated != stock.terminated).sum()) / falls
    yield Finding(section, f"falls, share of {falls} that differ", differing, 0.1)

    errors = np.abs(after.final_observation - stock.next_observation)
    touches = np.flatnonzero((states["foot_edges"] >> EDGE_BITS).any(axis=1) & ~stock.terminated)
    places = np.array(
        [place_of(states["bodies"][i, 0, 0], _obstacles(states["boxes"][i])) for i in touches]
    )
    for name in KINDS:
        here = errors[touches[places == name]]
        for what, channels, limit in [
            ("joint angles, mean error", ANGLES, 5e-3),
            ("joint speeds, mean error", SPEEDS, 2e-2),
            ("foot flags, share that differ", FLAGS, 0.03),
        ]:
            error = float(here[:, channels].mean()) if len(here) >= LEAST_TOUCHES else np.inf
            yield Finding(section, f"{name}, {len(here)} with a shin on it: {what}", error, limit)
